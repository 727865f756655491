/* Exports what the layer looks for in Python, with the version in the variable VERSION. Its thread
   state is full of pointers that lead nowhere, or to itself if LOOP is set. */
#include <stdlib.h>

char _PyRuntime, PyCode_Type, PyBytes_Type;

const char *Py_GetVersion(void) { return getenv("VERSION"); }

int Py_IsInitialized(void) { return 1; }

void *PyGILState_GetThisThreadState(void) {
    static void *state[64];
    for (int index = 0; index < 64; index++) state[index] = getenv("LOOP") ? state : (void *)0x123456789000;
    return state;
}
