# The audit library for 32-bit programs on x86-64, where Rust has no i686 `core` by default.
#
# It sends the messages of src/wire.rs as src/lib.rs, start.rs and pipe.rs do, and has nothing of
# static_tls.rs or exec.rs. tool/preload/private-folder assembles it.

    .set START, 1; .set EXECUTABLE, 2; .set VARIABLE, 3; .set FOLDER, 4; .set SEARCH, 5
    .set OPEN, 6; .set CLOSE, 7; .set CONSISTENT, 8; .set RUNNING, 9; .set MORE, 10
    .set TEXT_LIMIT, 4000

    .set SYS_close, 6; .set SYS_getpid, 20; .set SYS_readlink, 85; .set SYS_writev, 146
    .set SYS_getcwd, 183; .set SYS_openat, 295
    .set AT_FDCWD, -100
    .set OPEN_FLAGS, 02 | 0400 | 04000 | 0400000 | 02000000 # RDWR, NOCTTY, NONBLOCK, NOFOLLOW, CLOEXEC
    .set LA_SER_ORIG, 1
    .set l_name, 4

# Our variables, as offsets from %ebp. The dynamic linker's lock guards them.
    .set kind, 0; .set length, 4; .set image, 8; .set process, 12; .set previous_process, 16
    .set sequence, 20; .set object, 24; .set detail, 28; .set HEADER_SIZE, 32
    .set path, HEADER_SIZE
    .set buffer, path + TEXT_LIMIT
    .lcomm variables, buffer + TEXT_LIMIT + 1

# Starts a function that the dynamic linker calls. It saves every register, and sets %ebp.
.macro callback name
    .type \name, @function
\name:
    pusha
    call find_variables
.endm
    .set first, 36; .set second, 40; .set third, 44 # Its arguments, as offsets from %esp.

    .section .init_array, "aw"
    .long announce

    .section .rodata
pipe_variable: .ascii "OCL_LOADER_AUDIT_PIPE="
    .set PIPE_VARIABLE_SIZE, . - pipe_variable
own_executable: .asciz "/proc/self/exe"

    .text
    .globl la_version, la_objsearch, la_objopen, la_objclose, la_activity, la_preinit

    .type la_version, @function
la_version:
    mov 4(%esp), %eax
    ret

callback announce # (argc, argv, envp)
    mov third(%esp), %ebx
    mov %ebx, image(%ebp)
1:  mov (%ebx), %esi # Find the variable that names the pipe.
    test %esi, %esi
    jz return_zero
    add $4, %ebx
    lea pipe_variable@GOTOFF(%edx), %edi
    mov $PIPE_VARIABLE_SIZE, %ecx
    repe cmpsb
    jne 1b
    lea path(%ebp), %edi
    mov $TEXT_LIMIT - 1, %ecx
2:  lodsb
    stosb
    test %al, %al
    loopnz 2b

    mov second(%esp), %esi
    mov (%esi), %esi
    mov $START, %eax
    call send
    lea own_executable@GOTOFF(%edx), %ebx
    lea buffer(%ebp), %ecx
    mov $TEXT_LIMIT, %edx
    mov $SYS_readlink, %eax
    int $0x80
    mov %ecx, %esi
    mov $EXECUTABLE, %eax
    call send
    mov third(%esp), %ebx
3:  mov (%ebx), %esi
    test %esi, %esi
    jz return_zero
    mov $VARIABLE, %eax
    call send
    add $4, %ebx
    jmp 3b

callback la_objsearch # (name, cookie, flag)
    mov second(%esp), %eax
    mov (%eax), %eax
    mov %eax, object(%ebp)
    mov third(%esp), %eax
    mov %eax, detail(%ebp)
    cmp $LA_SER_ORIG, %eax
    jne 1f
    lea buffer(%ebp), %ebx
    movb $0, (%ebx)
    mov $TEXT_LIMIT, %ecx
    mov $SYS_getcwd, %eax
    int $0x80
    mov %ebx, %esi
    mov $FOLDER, %eax
    call send
1:  mov first(%esp), %esi
    mov $SEARCH, %eax
    call send
    popa
    mov 4(%esp), %eax
    ret

callback la_objopen # (link_map, namespace, cookie)
    mov first(%esp), %eax
    mov %eax, object(%ebp)
    mov l_name(%eax), %esi
    mov $OPEN, %eax
    jmp send_and_return

callback la_objclose # (cookie)
    mov first(%esp), %eax
    mov (%eax), %eax
    mov %eax, object(%ebp)
    mov l_name(%eax), %esi
    cmpb $0, (%esi)
    jne 1f
    movb $0, path(%ebp) # The program itself is closed, so the process is ending: fall silent.
1:  mov $CLOSE, %eax
    jmp send_without_text

callback la_activity # (cookie, activity)
    cmpl $0, second(%esp)
    jne return_zero
    mov $CONSISTENT, %eax
    jmp send_without_text

callback la_preinit # (cookie)
    mov $RUNNING, %eax
send_without_text:
    xor %esi, %esi
send_and_return:
    call send
return_zero:
    popa
    xor %eax, %eax
    ret

# Points %ebp to our variables, and %edx to the global offset table.
find_variables:
    call return_address
    add $_GLOBAL_OFFSET_TABLE_, %edx
    lea variables@GOTOFF(%edx), %ebp
    ret
return_address:
    mov (%esp), %edx
    ret

# Sends a message of the kind %eax, whose text is the C string at %esi or NULL. Keeps all registers.
send:
    pusha
    cmpb $0, path(%ebp)
    je 5f
1:  mov %eax, kind(%ebp)
    xor %edi, %edi # The length of this piece.
    test %esi, %esi
    jz 3f
2:  cmpb $0, (%esi, %edi)
    je 3f
    inc %edi
    cmp $TEXT_LIMIT, %edi
    jb 2b
3:  mov %edi, length(%ebp)
    mov $SYS_getpid, %eax
    int $0x80
    xchg %eax, process(%ebp)
    mov %eax, previous_process(%ebp)
    mov $AT_FDCWD, %ebx
    lea path(%ebp), %ecx
    mov $OPEN_FLAGS, %edx
    mov $SYS_openat, %eax
    int $0x80
    test %eax, %eax
    js 4f
    mov %eax, %ebx
    push %edi # Two `struct iovec`, from the last field to the first.
    push %esi
    push $HEADER_SIZE
    push %ebp
    mov %esp, %ecx
    mov $2, %edx
    mov $SYS_writev, %eax
    int $0x80
    add $16, %esp
    mov $SYS_close, %eax
    int $0x80
4:  incl sequence(%ebp)
    add %edi, %esi
    mov $MORE, %eax
    cmp $TEXT_LIMIT, %edi
    je 1b
5:  popa
    ret

    .section .note.GNU-stack, "", @progbits
