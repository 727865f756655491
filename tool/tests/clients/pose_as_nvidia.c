/* A layer that makes a CPU driver pass for NVIDIA's, with the limit of work-groups that version 580 gives. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

static cl_icd_dispatch ours, next;

static cl_int get_device_info(cl_device_id device, cl_device_info query, size_t size, void *value, size_t *size_ret) {
    cl_int status = next.clGetDeviceInfo(device, query, size, value, size_ret);
    if (status || !value) return status;
    if (query == CL_DEVICE_TYPE) *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if (query == CL_DEVICE_VENDOR_ID) *(cl_uint *)value = 0x10DE;
    return status;
}

/* Every kernel is said to have this limit, though larger work-groups run. */
static cl_int get_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info query, size_t size, void *value, size_t *size_ret) {
    cl_int status = next.clGetKernelWorkGroupInfo(kernel, device, query, size, value, size_ret);
    if (!status && value && query == CL_KERNEL_WORK_GROUP_SIZE) *(size_t *)value = 256;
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
    ours.clGetKernelWorkGroupInfo = get_group_info;
    *count_ret = sizeof ours / sizeof(void *);
    *table_ret = &ours;
    return CL_SUCCESS;
}
