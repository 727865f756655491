/* Does what its arguments say, in their order. It imports no loader. A step that fails exits with 2. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>
#include <stdio.h>
#include <windows.h>

#define FUNCTION(library, name) ((__typeof__(name) *)GetProcAddress(library, #name))

int help(void);

static void require(int condition) {
    if (!condition) exit(2);
}

static void list_platforms(HMODULE loader) {
    require(loader != NULL);
    cl_platform_id platforms[8];
    cl_uint found = 0;
    FUNCTION(loader, clGetPlatformIDs)(8, platforms, &found);
    for (cl_uint index = 0; index < found; index++) {
        char name[64] = "";
        FUNCTION(loader, clGetPlatformInfo)(platforms[index], CL_PLATFORM_NAME, sizeof name, name, NULL);
        puts(name);
    }
}

/* Starts the rest of the command line. */
static HANDLE start(char **words) {
    char line[1024] = "";
    for (; *words; words++) strcat(strcat(line, *words), " ");
    STARTUPINFOA startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    require(CreateProcessA(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child));
    return child.hProcess;
}

/* The step `launch` ends its process once the child has come to the step `ready`. */
static HANDLE ready_event(void) {
    return CreateEventA(NULL, FALSE, FALSE, "ocl-test-ready");
}

static void close_twice(void) {
    HANDLE event = CreateEventA(NULL, FALSE, FALSE, NULL);
    require(CloseHandle(event) && !CloseHandle(event) && GetLastError() == ERROR_INVALID_HANDLE);
}

static void print_debugger(void) {
    BOOL is_attached = TRUE;
    CheckRemoteDebuggerPresent(GetCurrentProcess(), &is_attached);
    printf("debugger %d\n", is_attached);
}

static LONG WINAPI recover(EXCEPTION_POINTERS *exception) {
    (void)exception;
    print_debugger();
    return EXCEPTION_CONTINUE_EXECUTION;
}

static void print_inheritance(void) {
    char folder[MAX_PATH] = "";
    GetDllDirectoryA(sizeof folder, folder);
    printf("flag %d, error mode %u, DLL folder '%s'\n", IsDebuggerPresent(), GetErrorMode(), folder);
    for (char **variable = environ; *variable; variable++) puts(*variable);
}

int main(int count, char **words) {
    (void)count;
    setvbuf(stdout, NULL, _IONBF, 0);
    for (const char *step; (step = *++words);) {
        if (!strcmp(step, "list")) {
            list_platforms(LoadLibraryA(*++words));
        } else if (!strcmp(step, "list-system32")) {
            list_platforms(LoadLibraryExA("OpenCL.dll", NULL, LOAD_LIBRARY_SEARCH_SYSTEM32));
        } else if (!strcmp(step, "dll-folder")) {
            require(SetDllDirectoryA(*++words));
        } else if (!strcmp(step, "helper")) {
#ifdef IMPORT_HELPER
            help();
#else
            HMODULE helper = LoadLibraryA("helper.dll");
            require(helper && FUNCTION(helper, help)());
#endif
        } else if (!strcmp(step, "close-twice")) {
            close_twice();
        } else if (!strcmp(step, "debug-text")) {
            OutputDebugStringA("text");
        } else if (!strcmp(step, "debugger")) {
            print_debugger();
        } else if (!strcmp(step, "be-debugger")) {
            WaitForDebugEvent(&(DEBUG_EVENT){0}, 0);
        } else if (!strcmp(step, "recover")) {
            SetUnhandledExceptionFilter(recover);
            RaiseException(0xE0000001, 0, 0, NULL);
        } else if (!strcmp(step, "inheritance")) {
            print_inheritance();
        } else if (!strcmp(step, "desktop")) {
            require(FUNCTION(LoadLibraryA("user32.dll"), GetDesktopWindow)() != NULL);
        } else if (!strcmp(step, "sleep")) {
            Sleep(atoi(*++words));
        } else if (!strcmp(step, "exit")) {
            return atoi(*++words);
        } else if (!strcmp(step, "launch")) {
            HANDLE ready = ready_event();
            start(words + 1);
            return WaitForSingleObject(ready, INFINITE);
        } else if (!strcmp(step, "ready")) {
            require(SetEvent(ready_event()));
        } else {
            require(!strcmp(step, "run"));
            HANDLE child = start(words + 1);
            DWORD status;
            WaitForSingleObject(child, INFINITE);
            GetExitCodeProcess(child, &status);
            return status;
        }
    }
    return 0;
}
