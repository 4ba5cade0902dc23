// Loads a program as Python loads an extension, so that its libraries stay out of the global scope.
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
  void* module = dlopen("./module.so", RTLD_NOW | RTLD_LOCAL);
  if (module == NULL) {
    fprintf(stderr, "%s\n", dlerror());
    return 1;
  }
  return ((int (*)(void))dlsym(module, "main"))();
}
