context:
  version: 0.4.0
  # Packages ask for a version of ocl-icd, so this is the one that we stand in for.
  ocl_icd_version: 2.3.5

recipe:
  name: ocl-loader
  version: ${{ version }}

build:
  skip: not linux

outputs:
  - package:
      name: ocl-loader
    source:
      # From `make dist`.
      path: ../../build/dist/ocl-loader-${{ version }}.tar.xz
    build:
      script: make install PREFIX="$PREFIX"
    requirements:
      build:
        - ${{ compiler('rust') }}
        - ${{ compiler('c') }}
        - ${{ stdlib('c') }}
        - make
      run_constraints:
        # Any other build of it has its own libOpenCL.so.1.
        - ocl-icd * ocl_loader*
    tests:
      - script:
          - ocl-loader run -- grep -q libOpenCL /proc/self/maps
    about:
      summary: OpenCL ICD loader that survives faulty drivers, with a tool to diagnose them
      license: MIT OR Apache-2.0
      license_file: [LICENSE-APACHE, LICENSE-MIT, packaging/vendor-copyright]

  # Conda has no virtual packages. As with BLAS, an empty package of the wanted name picks ours.
  - package:
      name: ocl-icd
      version: ${{ ocl_icd_version }}
    build:
      string: ocl_loader_0
      variant:
        # It is chosen only when it is asked for.
        down_prioritize_variant: 1
    requirements:
      run:
        - ocl-loader
    about:
      summary: Makes ocl-loader the OpenCL ICD loader of an environment
      license: MIT OR Apache-2.0
