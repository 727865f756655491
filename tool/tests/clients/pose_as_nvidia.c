/* A layer that makes a CPU driver pass for NVIDIA's, with the habits of version 580 that `check`
   has to allow for. On a GPU, `check` also guards memory in another way. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SUB_BUFFERS = 256 };

static cl_icd_dispatch ours, next;
/* An entry for each sub-buffer that exists. */
static _Atomic cl_mem parents[MOST_SUB_BUFFERS];

static cl_int get_device_info(cl_device_id device, cl_device_info query, size_t size, void *value, size_t *size_ret) {
    cl_int status = next.clGetDeviceInfo(device, query, size, value, size_ret);
    if (status || !value) return status;
    if (query == CL_DEVICE_TYPE) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (query == CL_DEVICE_VENDOR_ID) *(cl_uint *)value = 0x10DE;
    /* The images of Debian's CPU drivers do not work over a sub-buffer. */
    if (query == CL_DEVICE_IMAGE_SUPPORT) *(cl_bool *)value = CL_FALSE;
    return status;
}

/* With POSE_VERSION, it passes for another driver of a GPU. */
static cl_int get_platform_info(cl_platform_id platform, cl_platform_info query, size_t size, void *value, size_t *size_ret) {
    cl_int status = next.clGetPlatformInfo(platform, query, size, value, size_ret);
    const char *version = getenv("POSE_VERSION");
    if (!status && value && version && query == CL_PLATFORM_VERSION) memcpy(value, version, strlen(version));
    return status;
}

/* Every kernel is said to have this limit, though larger work-groups run. */
static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info query, size_t size, void *value, size_t *size_ret) {
    cl_int status = next.clGetKernelWorkGroupInfo(kernel, device, query, size, value, size_ret);
    if (!status && value && query == CL_KERNEL_WORK_GROUP_SIZE) *(size_t *)value = 256;
    return status;
}

/* Moving a sub-buffer to the host ends the program. */
static cl_int migrate(cl_command_queue queue, cl_uint count, const cl_mem *objects, cl_mem_migration_flags flags, cl_uint wait_count, const cl_event *waits, cl_event *event) {
    cl_mem parent = NULL;
    next.clGetMemObjectInfo(objects[0], CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    if (parent && (flags & CL_MIGRATE_MEM_OBJECT_HOST)) abort();
    return next.clEnqueueMigrateMemObjects(queue, count, objects, flags, wait_count, waits, event);
}

static void forget_parent(cl_mem sub_buffer, void *entry) {
    (void)sub_buffer;
    *(_Atomic cl_mem *)entry = NULL;
}

static cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void *region, cl_int *status) {
    cl_mem made = next.clCreateSubBuffer(parent, flags, type, region, status);
    for (int index = 0; made && index < MOST_SUB_BUFFERS; index++) {
        if (parents[index]) continue;
        parents[index] = parent;
        next.clSetMemObjectDestructorCallback(made, forget_parent, &parents[index]);
        break;
    }
    return made;
}

/* A buffer's count of references leaves out its sub-buffers. */
static cl_int get_memory_info(cl_mem memory, cl_mem_info query, size_t size, void *value, size_t *size_ret) {
    cl_int status = next.clGetMemObjectInfo(memory, query, size, value, size_ret);
    if (status || !value || query != CL_MEM_REFERENCE_COUNT) return status;
    for (int index = 0; index < MOST_SUB_BUFFERS; index++) *(cl_uint *)value -= parents[index] == memory;
    return status;
}

cl_int clGetLayerInfo(cl_layer_info query, size_t size, void *value, size_t *size_ret) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (query != CL_LAYER_API_VERSION || (value && size < sizeof version)) return CL_INVALID_VALUE;
    if (value) memcpy(value, &version, sizeof version);
    if (size_ret) *size_ret = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_ret, const cl_icd_dispatch **table_ret) {
    (void)count;
    next = ours = *target;
    ours.clGetPlatformInfo = get_platform_info;
    ours.clGetDeviceInfo = get_device_info;
    ours.clGetKernelWorkGroupInfo = get_group_info;
    ours.clEnqueueMigrateMemObjects = migrate;
    ours.clCreateSubBuffer = create_sub_buffer;
    ours.clGetMemObjectInfo = get_memory_info;
    *count_ret = sizeof ours / sizeof(void *);
    *table_ret = &ours;
    return CL_SUCCESS;
}
