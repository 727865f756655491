/* Multiplies matrices with CLBlast. */
#include "fixture.h"
#include <clblast_c.h>

enum { SIDE = 512, ROUNDS = 20 };

int main(void) {
    cl_mem matrices[3];
    size_t size = sizeof(float) * SIDE * SIDE;
    start();
    for (int index = 0; index < 3; index++) {
        matrices[index] = clCreateBuffer(context, 0, size, NULL, NULL);
        clEnqueueFillBuffer(queue, matrices[index], &(float){1}, sizeof(float), 0, size, 0, NULL, NULL);
    }
    for (int round = 0; round < ROUNDS; round++) {
        if (CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, SIDE, SIDE, SIDE, 1,
                         matrices[0], 0, SIDE, matrices[1], 0, SIDE, 0, matrices[2], 0, SIDE, &queue, NULL))
            return 1;
    }
    return clFinish(queue);
}
