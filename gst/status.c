#define _GNU_SOURCE
#include "status.h"

#include <dlfcn.h>

#include "device/compiler.h"
#include "inference/runtime.h"

G_GNUC_PRINTF(3, 4)
static void say(GstPlugin *plugin, void (*add)(GstPlugin *, const char *), const char *format,
                ...) {
  va_list args;
  va_start(args, format);
  g_autofree char *message = g_strdup_vprintf(format, args);
  va_end(args);
  add(plugin, message);
}
#define INFORM(...) say(plugin, gst_plugin_add_status_info, __VA_ARGS__)
#define WARN(...) say(plugin, gst_plugin_add_status_warning, __VA_ARGS__)

static void add_dependencies(GstPlugin *plugin) {
  /* GModule opens the libraries, so its run path counts: in a conda environment, its own folder. */
  Dl_info gmodule;
  dladdr((void *)g_module_open, &gmodule);
  g_autofree char *beside = g_path_get_dirname(gmodule.dli_fname);
  g_autofree char *folders = g_strconcat("/opt/rocm/lib:", beside, NULL);
  gst_plugin_add_dependency_simple(
      plugin, "LD_LIBRARY_PATH", folders,
      "libcuda.so,libcudart.so,libnvrtc.so,libamdhip64.so.6,libamdhip64.so.7,libhiprtc.so.6,"
      "libhiprtc.so.7,libonnxruntime.so.1",
      GST_PLUGIN_DEPENDENCY_FLAG_NONE);
  gst_plugin_add_dependency_simple(
      plugin,
      "GST_HIPVISION_ONNXRUNTIME:GST_HIP_NVRTC_LIBNAME:CUDA_VISIBLE_DEVICES:HIP_VISIBLE_DEVICES:"
      "ROCR_VISIBLE_DEVICES",
      "/etc/ld.so.cache:/dev/nvidiactl:/dev/kfd", NULL, GST_PLUGIN_DEPENDENCY_FLAG_NONE);
}

static void report_runtime(GstPlugin *plugin) {
  g_autoptr(GError) error = NULL;
  const HvOrt *ort = hv_ort_open(&error);
  if (!ort) {
    WARN("hipinference cannot run: %s", error->message);
    return;
  }
  g_autofree char *providers = g_strjoinv(", ", ort->providers);
  INFORM("ONNX Runtime %s, with %s", ort->version, providers);
}

static void report_gpu(GstPlugin *plugin, GstHipVendor vendor, int id) {
  g_autoptr(GError) error = NULL;
  HvDevice device;
  HvCompiler compiler;
  if (!hv_device_identify(&device, vendor, id, &error) ||
      !hv_compiler_open(&compiler, vendor, NULL, &error)) {
    WARN("%s (vendor=%s device-id=%d) cannot be used: %s", device.name, hv_vendor_name(vendor), id,
         error->message);
    return;
  }
  int major = 0, minor = 0;
  compiler.Version(&major, &minor);
  INFORM("%s (vendor=%s device-id=%d), with kernels compiled for %s by %s %d.%d", device.name,
         hv_vendor_name(vendor), id, device.arch,
         vendor == GST_HIP_VENDOR_NVIDIA ? "NVRTC" : "hiprtc", major, minor);
  const HvOrt *ort = hv_ort_open(NULL);
  HvProvider provider = HV_PROVIDER_AUTO;
  if (ort && hv_ort_choose_provider(ort, &device, &provider, NULL) && provider == HV_PROVIDER_CPU)
    WARN("Models run on the CPU, as ONNX Runtime has no provider for %s. %s", device.name,
         hv_ort_advice(&device));
}

void hv_report_status(GstPlugin *plugin) {
  /* A plugin that is loaded for use is in the registry already, with its status. */
  g_autoptr(GstPlugin) known =
      gst_registry_find_plugin(gst_registry_get(), gst_plugin_get_name(plugin));
  if (known == plugin)
    return;
  add_dependencies(plugin);
  const GstHipVendor vendors[] = {GST_HIP_VENDOR_NVIDIA, GST_HIP_VENDOR_AMD};
  int gpus = 0;
  for (guint i = 0; i < G_N_ELEMENTS(vendors); i++) {
    for (int id = 0; id < hv_device_count(vendors[i]); id++, gpus++)
      report_gpu(plugin, vendors[i], id);
  }
  if (gpus == 0)
    WARN("The elements run on the CPU: %s", hv_device_absence(GST_HIP_VENDOR_UNKNOWN));
  report_runtime(plugin);
}
