/* Programs for the tests of trace. */
#include "scenarios.h"

static void each_kind_of_value(void) {
    set_arguments();
    launch(64, 8, &event);
    clWaitForEvents(1, &event);
    clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, 99, numbers, NULL);
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 99, numbers, NULL);
    clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 3, 0}, NULL);
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    clCreateImage(context, 0, &format, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 4, 2}, NULL, NULL);
    clReleaseMemObject(buffer);
    clCreateBuffer(context, 0, 0, NULL, NULL);
    clCreateBuffer(context, CL_MEM_READ_ONLY, 8, NULL, NULL);
}

static void *ask_often(void *unused) {
    for (int round = 0; round < 20000; round++)
        clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(cl_uint), &(cl_uint){0}, NULL);
    return NULL;
}

static void thread_and_child(void) {
    pthread_t other;
    pthread_create(&other, NULL, ask_often, NULL);
    if (fork() == 0) {
        ask_often(NULL);
        _exit(0);
    }
    ask_often(NULL);
    pthread_join(other, NULL);
    wait(NULL);
}

int main(void) {
    return run_scenario((struct scenario[]){SCENARIO(each_kind_of_value), SCENARIO(thread_and_child), {0}});
}
