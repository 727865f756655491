// A program that needs neither headers nor start files, so it builds for 32 bits without them.
int write(int descriptor, const void *bytes, unsigned count);
void _exit(int status);

void _start(void) {
    write(1, "ran\n", 4);
    _exit(0);
}
