# The toolchain of make test-aarch64: Debian's cross compiler, and qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)

# hwloc is only ever loaded at run time, so this machine's headers will do.
set(CMAKE_C_FLAGS_INIT "-idirafter /usr/include/${CMAKE_HOST_SYSTEM_PROCESSOR}-linux-gnu")
set(CMAKE_Fortran_COMPILER NOTFOUND CACHE FILEPATH "")
set(LIBFABRIC_INCLUDE_DIR "" CACHE PATH "")
