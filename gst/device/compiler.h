/* The run-time compilers, hiprtc and NVRTC, on the embedded sources of hip/. They need no GPU. */
#pragma once

#include "device/device.h"

typedef struct {
  GstHipVendor vendor;
  /* The two libraries differ in little but the prefix of these. */
  int (*Version)(int *major, int *minor);
  int (*CreateProgram)(void **program, const char *source, const char *name, int headers,
                       const char *const *texts, const char *const *names);
  int (*CompileProgram)(void *program, int count, const char *const *options);
  int (*GetProgramLogSize)(void *program, size_t *size);
  int (*GetProgramLog)(void *program, char *log);
  int (*GetCodeSize)(void *program, size_t *size);
  int (*GetCode)(void *program, void *code);
  int (*DestroyProgram)(void **program);
} HvCompiler;

/* @library is the compiler's, or NULL for the one that libgsthip finds. */
gboolean hv_compiler_open(HvCompiler *compiler, GstHipVendor vendor, GModule *library,
                          GError **error);

typedef struct {
  const char *file;    /* in hip/ */
  const char *defines; /* "NAME=value", separated by spaces */
  const char *arch;
  const char *extra_option; /* or NULL */
} HvCompilation;

/* A checksum of all that the compiler sees, and of its version. */
char *hv_compiler_key(const HvCompiler *compiler, const HvCompilation *compilation);

/* Returns a module's code. @log may be NULL. */
GBytes *hv_compiler_run(const HvCompiler *compiler, const HvCompilation *compilation, char **log,
                        GError **error);
