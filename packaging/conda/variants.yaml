# conda-forge's own pinning takes the place of this file there.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
