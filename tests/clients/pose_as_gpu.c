/* A layer that makes a CPU driver pass for a GPU, so that `check` guards memory as it does on one.
   As with NVIDIA's driver, a buffer's count of references leaves out its sub-buffers. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

enum { MOST_SUB_BUFFERS = 256 };

static cl_icd_dispatch ours, next;
/* An entry for each sub-buffer that exists. */
static _Atomic cl_mem parents[MOST_SUB_BUFFERS];

static cl_int get_device_info(cl_device_id device, cl_device_info query, size_t size, void *value, size_t *size_ret) {
    cl_int status = next.clGetDeviceInfo(device, query, size, value, size_ret);
    if (status || !value) return status;
    if (query == CL_DEVICE_TYPE) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    /* The images of Debian's CPU drivers do not work over a sub-buffer. */
    if (query == CL_DEVICE_IMAGE_SUPPORT) *(cl_bool *)value = CL_FALSE;
    return status;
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
    ours.clGetDeviceInfo = get_device_info;
    ours.clCreateSubBuffer = create_sub_buffer;
    ours.clGetMemObjectInfo = get_memory_info;
    *count_ret = sizeof ours / sizeof(void *);
    *table_ret = &ours;
    return CL_SUCCESS;
}
