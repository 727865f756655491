/* A layer that gives a driver queues on the device, and each command children that run for 1,000 s. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <string.h>

static cl_icd_dispatch next, ours;

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_queue_properties *properties, cl_int *status) {
    int is_on_device = properties && properties[0] && properties[1] & CL_QUEUE_ON_DEVICE;
    return next.clCreateCommandQueueWithProperties(context, device, is_on_device ? NULL : properties, status);
}

static cl_int get_time(cl_event event, cl_profiling_info query, size_t room, void *time, size_t *size) {
    int is_complete = query == CL_PROFILING_COMMAND_COMPLETE;
    cl_int status =
        next.clGetEventProfilingInfo(event, is_complete ? CL_PROFILING_COMMAND_END : query, room, time, size);
    if (is_complete && status == CL_SUCCESS && time) *(cl_ulong *)time += 1000000000000;
    return status;
}

cl_int clGetLayerInfo(cl_layer_info query, size_t room, void *value, size_t *size) {
    if (query != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value && room >= sizeof(cl_uint)) *(cl_uint *)value = CL_LAYER_API_VERSION_100;
    if (size) *size = sizeof(cl_uint);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *below, cl_uint *count_ret, const cl_icd_dispatch **table) {
    if (count > sizeof next / sizeof(void *)) count = sizeof next / sizeof(void *);
    memcpy(&next, below, count * sizeof next.clGetPlatformIDs);
    ours = next;
    ours.clCreateCommandQueueWithProperties = create_queue;
    ours.clGetEventProfilingInfo = get_time;
    *count_ret = count;
    *table = &ours;
    return CL_SUCCESS;
}
