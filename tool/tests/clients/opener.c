/* Prints the file that dlopen and dlmopen give for the argument, and what dlerror says after each. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

static void show(void *library) {
    const char *error = dlerror();
    struct link_map *file = NULL;
    if (library) dlinfo(library, RTLD_DI_LINKMAP, &file);
    printf("%s, %s\n", file ? file->l_name : "nothing", error ? error : "no error");
}

int main(int count, char **arguments) {
    show(dlopen(arguments[count - 1], RTLD_NOW));
    show(dlmopen(LM_ID_NEWLM, arguments[count - 1], RTLD_NOW));
    return 0;
}
