/* The versions that preload/malloc.cc gives to mmap and munmap. */
GLIBC_2.2 {};
GLIBC_2.2.5 {};
GLIBC_2.17 {};
