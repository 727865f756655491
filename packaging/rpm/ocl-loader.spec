# `--without tool` builds the library alone.
%bcond_without tool

# Declares the crates that a list in the second tarball names.
%define bundled() %(tar -xOf %{SOURCE1} vendor/%1 | sed -E 's/(.*) (.*)/Provides: bundled(crate(\\1)) = \\2/')

Name:           ocl-loader
Version:        0.4.0
Release:        1%{?dist}
Summary:        Tool to list, diagnose and choose OpenCL drivers
# The project is MIT OR Apache-2.0. Some of the crates in it are MIT alone, and slotmap is Zlib.
License:        (MIT OR Apache-2.0) AND MIT AND Zlib
# From `make dist` and `make dist ONLY=vendor`.
Source0:        %{name}-%{version}.tar.xz
Source1:        %{name}-%{version}-vendor.tar.xz

BuildRequires:  cargo >= 1.85
BuildRequires:  gcc
BuildRequires:  make

# For `check --deep`.
Recommends:     clang
Suggests:       %{name}-libs%{?_isa}
%if %{with tool}
%bundled in-tool.txt
%bundled in-library.txt
%endif

# The tool's private copy of the loader must satisfy no other package.
%global __provides_exclude_from ^%{_prefix}/lib/%{name}/
%global __requires_exclude_from ^%{_prefix}/lib/%{name}/preload/
# Both copies of the loader have one build ID.
%global _build_id_links none

%description
The ocl-loader command says why a GPU is missing from OpenCL programs, and how
to fix that. It runs a program on chosen drivers or devices, and checks, traces
and profiles its OpenCL calls. It works beside any libOpenCL.so.1.

%package libs
Summary:        OpenCL ICD loader that survives faulty drivers
License:        MIT OR Apache-2.0
Requires:       opencl-filesystem
%bundled in-library.txt
# Drivers require one of the other two loaders by name.
Provides:       ocl-icd = 2.3.5
Provides:       ocl-icd%{?_isa} = 2.3.5
# With the architecture, so that our own i686 and x86_64 builds install side by side.
Conflicts:      ocl-icd%{?_isa}
Conflicts:      OpenCL-ICD-Loader%{?_isa}

%description libs
An ICD loader is the libOpenCL.so.1 that programs link to. This one covers
OpenCL up to 3.1, skips broken entries, and lets each program be given its own
choice of drivers and devices.

%package devel
Summary:        Development files for the ocl-loader OpenCL ICD loader
License:        MIT OR Apache-2.0
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Requires:       opencl-headers
Provides:       ocl-icd-devel = 2.3.5
Provides:       ocl-icd-devel%{?_isa} = 2.3.5
Conflicts:      ocl-icd-devel%{?_isa}
Conflicts:      OpenCL-ICD-Loader-devel%{?_isa}

%description devel
The link, and the files for pkg-config and CMake.

%package static
Summary:        Static library of the ocl-loader OpenCL ICD loader
License:        MIT OR Apache-2.0
Requires:       %{name}-devel%{?_isa} = %{version}-%{release}
%bundled in-library.txt

%description static
The loader as a static library.

%prep
%autosetup -a 1
cat packaging/vendor.toml >>.cargo/config.toml
%if %{without tool}
rm -rf tool
%endif

%build
%{?set_build_flags}
export CARGO_PROFILE_RELEASE_DEBUG=limited CARGO_PROFILE_RELEASE_STRIP=none
%make_build CARGO_FLAGS=--frozen

%install
%make_install PREFIX=%{_prefix} LIBDIR=%{_libdir} BINDIR=%{_bindir} DATADIR=%{_datadir} PRIVATE_LOADER=copy

%check
cargo test --frozen --test loader -- --skip instructions --skip size_budget

%if %{with tool}
%files
%license LICENSE-APACHE LICENSE-MIT packaging/vendor-copyright
%doc README.md CHANGELOG.md docs vendors.d-examples
%{_bindir}/*
%{_prefix}/lib/%{name}/
%{_datadir}/bash-completion/
%{_datadir}/fish/
%{_datadir}/zsh/
%{_mandir}/man1/*
%endif

%files libs
%license LICENSE-APACHE LICENSE-MIT packaging/vendor-copyright
%{_libdir}/libOpenCL.so.1*
%{_mandir}/man7/*

%files devel
%{_libdir}/libOpenCL.so
%{_libdir}/cmake/OpenCL*/
%{_libdir}/pkgconfig/*

%files static
%{_libdir}/libOpenCL.a

%changelog
* Mon Jan 04 2027 The ocl-loader project <ocl-loader@example.org> - 0.4.0-1
- New upstream release.

* Sat Jan 02 2027 The ocl-loader project <ocl-loader@example.org> - 0.3.0-1
- New upstream release.

* Sat Jan 02 2027 The ocl-loader project <ocl-loader@example.org> - 0.2.0-1
- First package.
