#include "base/context.h"

#include "base/properties.h"
#include "error.h"
#include "pipeline.h"

typedef enum { BACKEND_AUTO, BACKEND_HIP, BACKEND_CPU } HvBackend;
G_DEFINE_ENUM_TYPE(HvBackend, hv_backend, G_DEFINE_ENUM_VALUE(BACKEND_AUTO, "auto"),
                   G_DEFINE_ENUM_VALUE(BACKEND_HIP, "hip"), G_DEFINE_ENUM_VALUE(BACKEND_CPU, "cpu"))

typedef struct {
  HvBackend backend;
  GstHipVendor vendor;
  int id;
} Choice;

void hv_context_install_properties(gpointer klass) {
  /* Read on the way from NULL to READY, which a spec without a flag for mutability says. */
  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
  hv_properties_install(
      klass,
      g_param_spec_enum("backend", "Back end", "What computes; auto takes a GPU when there is one",
                        hv_backend_get_type(), BACKEND_AUTO, flags),
      g_param_spec_enum("vendor", "Vendor",
                        "The GPU's maker; unknown takes the neighbours', else NVIDIA, else AMD",
                        GST_TYPE_HIP_VENDOR, GST_HIP_VENDOR_UNKNOWN, flags),
      g_param_spec_int("device-id", "Device", "Which GPU; -1 takes the neighbours', else the first",
                       -1, G_MAXINT, -1, flags),
      NULL);
}

static Choice get_choice(GstElement *element) {
  Choice choice;
  g_object_get(element, "backend", &choice.backend, "vendor", &choice.vendor, "device-id",
               &choice.id, NULL);
  return choice;
}

void hv_context_init(HvContext *context, GstElement *element) {
  context->element = element;
  g_rec_mutex_init(&context->lock);
}

void hv_context_close(HvContext *context) {
  G_REC_MUTEX_AUTO_LOCK(&context->lock, locker);
  gst_clear_object(&context->hip);
  gst_clear_context(&context->cuda);
  context->device = NULL;
}

void hv_context_clear(HvContext *context) {
  hv_context_close(context);
  g_rec_mutex_clear(&context->lock);
}

/* NVIDIA first: beside an AMD processor's integrated GPU, its card is the one that is meant. */
static GstHipVendor find_vendor(GstHipVendor asked) {
  const GstHipVendor vendors[] = {GST_HIP_VENDOR_NVIDIA, GST_HIP_VENDOR_AMD};
  for (guint i = 0; i < G_N_ELEMENTS(vendors); i++) {
    if ((asked == GST_HIP_VENDOR_UNKNOWN || asked == vendors[i]) && hv_device_count(vendors[i]) > 0)
      return vendors[i];
  }
  return GST_HIP_VENDOR_UNKNOWN;
}

/* Left alone, every NVIDIA decoder makes a context of its own, which costs memory, and time
 * whenever the GPU switches between them. Bins keep a posted context for decoders that are added
 * later. */
static void share_cuda(HvContext *context) {
  g_autoptr(GstContext) given = gst_element_get_context(context->element, GST_CUDA_CONTEXT_TYPE);
  if (!context->device->cuda || given)
    return;
  context->cuda = gst_context_new_cuda_context(context->device->cuda);
  gst_element_post_message(
      context->element,
      gst_message_new_have_context(GST_OBJECT(context->element), gst_context_ref(context->cuda)));
}

gboolean hv_context_open(HvContext *context, GError **error) {
  GstElement *element = context->element;
  Choice choice = get_choice(element);
  if (choice.backend == BACKEND_CPU) {
    hv_context_close(context);
    return TRUE;
  }
  GstHipVendor vendor = find_vendor(choice.vendor);
  if (vendor == GST_HIP_VENDOR_UNKNOWN) {
    const char *absence = hv_device_absence(choice.vendor);
    if (choice.vendor != GST_HIP_VENDOR_UNKNOWN)
      return hv_fail(error, HV_ERROR_MISSING, "vendor=%s needs a GPU of that maker, but %s",
                     hv_vendor_name(choice.vendor), absence);
    if (choice.backend == BACKEND_HIP || choice.id > 0)
      return hv_fail(error, HV_ERROR_MISSING, "%s needs a GPU, but %s",
                     choice.backend == BACKEND_HIP ? "backend=hip" : "device-id", absence);
    hv_announce(element, GST_MESSAGE_INFO, "running on the CPU: %s", absence);
    return TRUE;
  }
  if (choice.id >= hv_device_count(vendor))
    return hv_fail(error, HV_ERROR_MISSING, "There is no GPU with device-id=%d: %s has %d here",
                   choice.id, hv_vendor_name(vendor), hv_device_count(vendor));

  G_REC_MUTEX_AUTO_LOCK(&context->lock, locker);
  /* A context may have come before the properties were set, or before the last close. */
  gst_clear_object(&context->hip);
  g_autoptr(GstContext) given = gst_element_get_context(element, GST_HIP_DEVICE_CONTEXT_TYPE);
  hv_context_set(context, given);
  if (!gst_hip_ensure_element_data(element, vendor, choice.id, &context->hip))
    return hv_fail(error, HV_ERROR_FAILED, "The GPU of %s could not be opened",
                   hv_vendor_name(vendor));
  HvDevice *device = hv_device_get(gst_hip_device_get_vendor(context->hip),
                                   (int)gst_hip_device_get_device_id(context->hip), error);
  if (!(context->device = device))
    return FALSE;
  share_cuda(context);
  if (choice.backend == BACKEND_AUTO)
    hv_announce(element, GST_MESSAGE_INFO, "running on %s (%s, device %d)", device->name,
                hv_vendor_name(device->vendor), device->id);
  return TRUE;
}

void hv_context_set(HvContext *context, GstContext *offered) {
  Choice choice = get_choice(context->element);
  G_REC_MUTEX_AUTO_LOCK(&context->lock, locker);
  if (choice.backend != BACKEND_CPU)
    gst_hip_handle_set_context(context->element, offered, choice.vendor, choice.id, &context->hip);
}

/* Elements open from the sink upwards, so one that names its GPU is asked before it opens. */
static gboolean answer_by_choice(GstElement *element, GstQuery *query) {
  Choice choice = get_choice(element);
  const char *type;
  gst_query_parse_context_type(query, &type);
  if (choice.backend == BACKEND_CPU || !g_str_equal(type, GST_HIP_DEVICE_CONTEXT_TYPE) ||
      (choice.id < 0 && choice.vendor == GST_HIP_VENDOR_UNKNOWN))
    return FALSE;
  GstHipVendor vendor = find_vendor(choice.vendor);
  if (vendor == GST_HIP_VENDOR_UNKNOWN || choice.id >= hv_device_count(vendor))
    return FALSE;
  GstHipDevice *hip = gst_hip_device_new(vendor, MAX(choice.id, 0));
  gboolean answered = hip && gst_hip_handle_context_query(element, query, hip);
  gst_clear_object(&hip);
  return answered;
}

gboolean hv_context_answer(HvContext *context, GstQuery *query) {
  /* Not waited for: a neighbour that is opening on another thread may be asking us in turn. */
  if (!g_rec_mutex_trylock(&context->lock))
    return FALSE;
  GstElement *element = context->element;
  gboolean answered =
      !context->device ? answer_by_choice(element, query)
                       : gst_hip_handle_context_query(element, query, context->hip) ||
                             (context->cuda &&
                              gst_cuda_handle_context_query(element, query, context->device->cuda));
  g_rec_mutex_unlock(&context->lock);
  return answered;
}
