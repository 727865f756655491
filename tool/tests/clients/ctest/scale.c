/* Sets the kernel's argument whose index is on the command line, and ignores the status. */
#include "../fixture.h"

int main(int count, char **words) {
    if (count != 2) return 2;
    start();
    set_arguments();
    clSetKernelArg(kernel, (cl_uint)atoi(words[1]), sizeof(int), &(int){2});
    launch(256, 0, NULL);
    clFinish(queue);
    finish();
    return 0;
}
