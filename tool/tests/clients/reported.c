/* Programs for the tests of the forms of check's report. */
#include "scenarios.h"

#define LEAK clCreateBuffer(context, 0, 64, NULL, NULL);

static void many_leaks(void) {
    LEAK
    LEAK
    LEAK
    LEAK
    LEAK
    LEAK
    LEAK
    LEAK
}

static void overrun(void) {
    buffer = clCreateBuffer(context, 0, 1000, NULL, NULL);
    set_arguments();
    launch(256, 0, NULL); /* the launch */
    clFinish(queue);
}

static void one_cause(void) {
    overrun();
    overrun();
    overrun();
}

int main(void) {
    return run_scenario((struct scenario[]){SCENARIO(many_leaks), SCENARIO(one_cause), {0}});
}
