/* A kernel whose time grows with its argument. */
kernel void spin(volatile global int *counter, int turns) {
    while (turns--) ++*counter;
}
