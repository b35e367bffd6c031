/* NVIDIA's libraries, which the tests and the benchmarks open at run time. */
#pragma once

#include <gmodule.h>

/* NULL if the library or the function is missing. */
static inline void *nvidia_find(const char *library, const char *name) {
  GModule *module = g_module_open(library, G_MODULE_BIND_LAZY | G_MODULE_BIND_LOCAL);
  void *symbol = NULL;
  if (module)
    g_module_symbol(module, name, &symbol);
  return symbol;
}

/* The start of CUpti_CallbackData, in cupti_callbacks.h of CUDA 12 and 13. */
typedef struct {
  int is_exit;
  const char *function;
  const void *parameters;
  const int *result;
} CuptiCall;

typedef void (*CuptiCallback)(void *data, int domain, guint32 id, const CuptiCall *call);

/* Has @callback see the entry and the exit of every call of CUDA's driver, and with @runtime_too of
 * its runtime. FALSE without libcupti, or if it has a subscriber already. */
static inline gboolean cupti_watch(CuptiCallback callback, gboolean runtime_too) {
  enum { DRIVER_API = 1, RUNTIME_API = 2 };
  const char *const libraries[] = {"libcupti.so.13", "libcupti.so"};
  for (guint i = 0; i < G_N_ELEMENTS(libraries); i++) {
    int (*subscribe)(void **, CuptiCallback, void *) = nvidia_find(libraries[i], "cuptiSubscribe");
    int (*enable)(guint32, void *, int) = nvidia_find(libraries[i], "cuptiEnableDomain");
    void *subscriber;
    if (subscribe && enable && subscribe(&subscriber, callback, NULL) == 0 &&
        enable(1, subscriber, DRIVER_API) == 0 &&
        (!runtime_too || enable(1, subscriber, RUNTIME_API) == 0))
      return TRUE;
  }
  return FALSE;
}
