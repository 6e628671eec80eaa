# SPDX-License-Identifier: MIT
# The tests need many compilers and runtimes; those that lack one are skipped.
%bcond_without check

Name:           perfplug
Version:        0.1.0
Release:        1%{?dist}
Summary:        Repair the call stacks of perf recordings
License:        MIT
Source0:        %{name}-%{version}.tar.xz

BuildRequires:  binutils-devel >= 2.34
BuildRequires:  clang
BuildRequires:  gcc-c++
BuildRequires:  kernel-headers >= 6.0
BuildRequires:  make
BuildRequires:  perf >= 6.0
BuildRequires:  pkgconfig(absl_strings) >= 20220623
BuildRequires:  pkgconfig(capstone) >= 4.0
BuildRequires:  pkgconfig(fmt) >= 9.1
BuildRequires:  pkgconfig(libbpf) >= 1.1
BuildRequires:  pkgconfig(libdebuginfod) >= 0.188
BuildRequires:  pkgconfig(libdeflate) >= 1.14
BuildRequires:  pkgconfig(libdw) >= 0.188
BuildRequires:  pkgconfig(libelf) >= 0.188
BuildRequires:  pkgconfig(liblzma) >= 5.4
BuildRequires:  pkgconfig(libtraceevent) >= 1.7
BuildRequires:  pkgconfig(libxxhash) >= 0.8
BuildRequires:  pkgconfig(libzstd) >= 1.5
BuildRequires:  pkgconfig(ncursesw) >= 6.4
BuildRequires:  pkgconfig(RapidJSON) >= 1.1
BuildRequires:  pkgconfig(re2)
BuildRequires:  pkgconfig(zlib) >= 1.2
BuildRequires:  protozero-devel >= 1.7
BuildRequires:  zydis-devel >= 4.0
%if %{with check}
BuildRequires:  pkgconfig(check) >= 0.15
BuildRequires:  python3
%endif
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}
Recommends:     perf

# The plugins and the dlfilter are private modules.
%global __provides_exclude_from ^%{_libdir}/%{name}/

%description
The stacks of "perf record -g" are often wrong, and nothing says so. perfplug
repairs what can be proved from the binaries, marks what cannot, and names the
code at fault. It writes perf script's text, folded stacks, flame graphs, pprof
profiles and mended perf.data files, and validates frame pointers in binaries.
It also records, and then needs perf only for tracepoints and special events.

%package libs
Summary:        The library and plugins of perfplug
# libiberty's demanglers are linked in.
License:        MIT AND LGPL-2.1-or-later AND GPL-2.0-or-later WITH GCC-exception-2.0 AND BSD-2-Clause
Provides:       bundled(libiberty)
# It is opened at run time, so rpm does not see it.
Recommends:     capstone%{?_isa}

%description libs
The library that loads perfplug's plugins into a profiler, and the plugins.

%package devel
Summary:        Headers for perfplug's plugins and hosts
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description devel
The C headers for writing a plugin, and for offering plugins in another
profiler.

%prep
%autosetup

%build
%global _configure ../configure
mkdir build
cd build
%configure --disable-rpath --docdir=%{_docdir}/%{name} %{!?with_check:--without-check} \
    --with-bpf-program --with-perf-dlfilters=%{_libexecdir}/perf-core/dlfilters
%make_build

%install
%make_install -C build
rm %{buildroot}%{_libdir}/libperfplug.la

%if %{with check}
%check
%make_build -C build check
%endif

%files
%{_bindir}/perfplug
%{_libdir}/%{name}/dlfilter/
%dir %{_libexecdir}/perf-core
%dir %{_libexecdir}/perf-core/dlfilters
%{_libexecdir}/perf-core/dlfilters/perfplug.so
%{_datadir}/bash-completion/
%{_mandir}/man1/perfplug.1*
%doc %{_docdir}/%{name}/

%files libs
%license LICENSE
%{_libdir}/libperfplug.so.0*
%dir %{_libdir}/%{name}
%{_libdir}/%{name}/libperfplug-core.so
%{_libdir}/%{name}/plugins-*/

%files devel
%{_includedir}/perfplug/
%{_libdir}/libperfplug.so
%{_libdir}/pkgconfig/perfplug.pc
%{_mandir}/man3/libperfplug.3*

%changelog
* Fri Dec 25 2026 Perfplug maintainers <maintainers@users.noreply.perfplug.example> - 0.1.0-1
- First release.
