#include "measure.h"

#include <gmodule.h>
#include <unistd.h>

GstHipVendor gpu_vendor(void) {
  return gst_hip_load_library(GST_HIP_VENDOR_NVIDIA) ? GST_HIP_VENDOR_NVIDIA : GST_HIP_VENDOR_AMD;
}

void *find_in_runtime(GstHipVendor vendor, const char *name) {
  g_autofree char *symbol =
      g_strconcat(vendor == GST_HIP_VENDOR_NVIDIA ? "cuda" : "hip", name, NULL);
  void *function;
  if (!g_module_symbol(g_module_open(NULL, 0), symbol, &function))
    give_up("The GPU's runtime has no %s", symbol);
  return function;
}

double resident_bytes(void) {
  g_autofree char *pages = NULL;
  if (!g_file_get_contents("/proc/self/statm", &pages, NULL, NULL))
    give_up("The system does not tell the resident memory");
  return g_ascii_strtod(strchr(pages, ' '), NULL) * getpagesize();
}

double seconds_since(GstClockTime start) {
  return (double)(gst_util_get_timestamp() - start) / GST_SECOND;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, guint count) {
  qsort(values, count, sizeof *values, compare);
  return values[count / 2];
}
