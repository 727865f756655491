/* Prints all that a program can learn about memory that `check` would put guards around. */
#include "fixture.h"

enum { SIZE = 8192 };

static unsigned char content[5 << 20];

static void describe(const char *name, cl_mem memory, cl_mem parent, cl_int status) {
    static const cl_mem_info queries[] = {
        CL_MEM_TYPE, CL_MEM_FLAGS, CL_MEM_SIZE, CL_MEM_HOST_PTR, CL_MEM_MAP_COUNT, CL_MEM_REFERENCE_COUNT,
        CL_MEM_CONTEXT, CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET, CL_MEM_USES_SVM_POINTER, CL_MEM_PROPERTIES,
    };
    printf("%s: %d", name, status);
    for (size_t index = 0; memory && index < sizeof queries / sizeof *queries; index++) {
        cl_ulong value = 0;
        size_t size = 0;
        status = clGetMemObjectInfo(memory, queries[index], sizeof value, &value, &size);
        if (value && (value == (size_t)parent || value == (size_t)context)) value = 1;
        printf(" %d/%zu/%llx", status, size, (unsigned long long)value);
    }
    puts("");
}

static void print_sum(cl_mem memory, size_t size) {
    unsigned char *bytes = calloc(size + 1, 1);
    unsigned sum = clEnqueueReadBuffer(queue, memory, 1, 0, size, bytes, 0, NULL, NULL);
    for (size_t index = 0; index < size; index++) sum = 31 * sum + bytes[index];
    printf("sum %x, one too many: %d\n", sum, clEnqueueReadBuffer(queue, memory, 1, 1, size, bytes, 0, NULL, NULL));
    free(bytes);
}

static void grow(cl_mem memory) {
    buffer = memory;
    set_arguments();
    assert(!launch(256, 0, NULL) && !clFinish(queue));
}

static void try_part(cl_mem whole, cl_mem_flags flags, size_t origin, size_t size) {
    cl_int status = 0;
    cl_mem part = clCreateSubBuffer(whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &status);
    describe("part", part, whole, status);
    if (part) clReleaseMemObject(part);
}

static void try_flags(void) {
    static const cl_mem_flags all[] = {
        0, CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY,
        CL_MEM_HOST_WRITE_ONLY | CL_MEM_READ_ONLY, CL_MEM_COPY_HOST_PTR, CL_MEM_ALLOC_HOST_PTR,
        CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
    };
    enum { COUNT = sizeof all / sizeof *all };
    for (int index = 0; index < COUNT; index++) {
        cl_int status = 0;
        cl_mem whole = clCreateBuffer(context, all[index], SIZE, (all[index] & CL_MEM_COPY_HOST_PTR) ? content : NULL, &status);
        describe("buffer", whole, NULL, status);
        if (!whole) continue;
        printf("write %d", clEnqueueWriteBuffer(queue, whole, 1, 0, SIZE, content, 0, NULL, NULL));
        printf(", read %d\n", clEnqueueReadBuffer(queue, whole, 1, 0, sizeof numbers, numbers, 0, NULL, NULL));
        for (int other = 0; other < COUNT; other++) try_part(whole, all[other], SIZE / 2, 64);
        clReleaseMemObject(whole);
    }
}

static void try_empty_properties(void) {
    cl_int status = 0;
    cl_mem memory = clCreateBufferWithProperties(context, (cl_mem_properties[]){0}, 0, SIZE, NULL, &status);
    describe("with properties", memory, NULL, status);
    if (memory) clReleaseMemObject(memory);
}

static void try_parts(void) {
    cl_int status = 0;
    cl_mem whole = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, SIZE, content, NULL);
    try_part(whole, 0, 0, SIZE);
    try_part(whole, 0, 0, SIZE + 1);
    try_part(whole, 0, SIZE, 4);
    try_part(whole, 0, 0, 0);
    try_part(whole, 0, 4, 4);
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){SIZE / 2, SIZE / 2}, &status);
    try_part(part, 0, 0, 4);
    describe("with a part", whole, NULL, status);
    grow(part);
    print_sum(whole, SIZE);
    printf("overlap %d\n", clEnqueueCopyBuffer(queue, whole, whole, 0, 8, 64, 0, NULL, NULL));
    clSetMemObjectDestructorCallback(whole, note_destruction, NULL);
    clReleaseMemObject(whole);
    print_sum(part, SIZE / 2);
    printf("destroyed %d", destroyed);
    clReleaseMemObject(part);
    for (int round = 0; round < 2000 && !destroyed; round++) usleep(1000);
    printf(", then %d\n", destroyed);
}

static void try_content(size_t size) {
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, content, NULL);
    grow(memory);
    unsigned char *mapped = clEnqueueMapBuffer(queue, memory, 1, CL_MAP_WRITE, 0, size, 0, NULL, NULL, NULL);
    cl_uint mappings;
    clGetMemObjectInfo(memory, CL_MEM_MAP_COUNT, sizeof mappings, &mappings, NULL);
    printf("mapped %u times, at %zu\n", mappings, (size_t)mapped % 16);
    mapped[0] = mapped[size - 1] = 7;
    clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL);
    clEnqueueFillBuffer(queue, memory, "ab", 2, 64, 64, 0, NULL, NULL);
    clEnqueueWriteBufferRect(queue, memory, 1, (size_t[]){4, 2, 0}, (size_t[3]){0}, (size_t[]){8, 3, 1}, 100, 0, 0, 0, content, 0, NULL, NULL);
    printf("migrated %d\n", clEnqueueMigrateMemObjects(queue, 1, &memory, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, NULL));
    grow(memory);
    print_sum(memory, size);
    clReleaseMemObject(memory);
}

static void try_image(size_t width) {
    cl_int status = 0;
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, SIZE, content, NULL), under = NULL;
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = width, .buffer = memory};
    cl_mem image = clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, &shape, NULL, &status);
    /* Drivers differ in the code with which they refuse an image that is too large for its buffer. */
    describe("image", image, memory, status != 0);
    if (image && 4 * width <= SIZE) {
        grow(memory);
        clGetImageInfo(image, CL_IMAGE_BUFFER, sizeof under, &under, NULL);
        status = clEnqueueReadImage(queue, image, 1, (size_t[]){5, 0, 0}, (size_t[]){1, 1, 1}, 0, 0, numbers, 0, NULL, NULL);
        printf("pixel %d %x, over %d\n", status, *numbers, under == memory);
    }
    if (image) clReleaseMemObject(image);
    clReleaseMemObject(memory);
}

static void try_blocks(void) {
    cl_device_svm_capabilities capabilities = 0;
    clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof capabilities, &capabilities, NULL);
    for (cl_uint alignment = 0; capabilities && alignment <= 128; alignment += 128) {
        int *block = clSVMAlloc(context, 0, SIZE, alignment);
        clEnqueueSVMMemcpy(queue, 1, block, content, SIZE, 0, NULL, NULL);
        clSetKernelArgSVMPointer(kernel, 0, block + 64);
        launch(256, 0, NULL);
        clEnqueueSVMMap(queue, 1, CL_MAP_READ, block, SIZE, 0, NULL, NULL);
        printf("block %zu %x %x\n", (size_t)block % 128, block[63], block[64]);
        clEnqueueSVMUnmap(queue, block, 0, NULL, NULL);
        clFinish(queue);
        cl_mem over = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE, block, NULL);
        cl_bool uses_svm = 0;
        cl_int status = 0;
        clGetMemObjectInfo(over, CL_MEM_USES_SVM_POINTER, sizeof uses_svm, &uses_svm, NULL);
        clCreateBuffer(context, CL_MEM_USE_HOST_PTR, SIZE + 4, block, &status);
        printf("over SVM %u, too large %d\n", uses_svm, status);
        void *lent = NULL;
        clGetMemObjectInfo(over, CL_MEM_HOST_PTR, sizeof lent, &lent, NULL);
        printf("lent %d\n", lent == block);
        print_sum(over, SIZE);
        cl_mem half = clCreateSubBuffer(over, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){SIZE / 2, SIZE / 2}, NULL);
        print_sum(half, SIZE / 2);
        clReleaseMemObject(half);
        clReleaseMemObject(over);
        alignment ? clSVMFree(context, block) : (void)clEnqueueSVMFree(queue, 1, (void **)&block, NULL, NULL, 0, NULL, NULL);
        clFinish(queue);
    }
}

int main(void) {
    cl_uint references;
    for (size_t index = 0; index < sizeof content; index++) content[index] = index % 251;
    start();
    clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references, NULL);
    printf("context %u\n", references);
    try_flags();
    try_empty_properties();
    try_parts();
    try_content(1026);
    try_content(sizeof content);
    cl_bool has_images = CL_FALSE;
    clGetDeviceInfo(device, CL_DEVICE_IMAGE_SUPPORT, sizeof has_images, &has_images, NULL);
    if (has_images) try_image(SIZE / 4), try_image(SIZE / 4 + 1);
    try_blocks();
    return 0;
}
