/* A DLL that a program or a driver calls. With STALE defined, it crashes. */
__declspec(dllexport) int help(void) {
#ifdef STALE
    *(volatile int *)8 = 0;
#endif
    return 1;
}
