/* A loader without platforms, for where ours is not built. */
__declspec(dllexport) int __stdcall clGetPlatformIDs(unsigned room, void *platforms, unsigned *count) {
    (void)room, (void)platforms;
    *count = 0;
    return -1001;
}
