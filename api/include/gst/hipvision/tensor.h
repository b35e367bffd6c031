/* Tensors out of a pipeline, and into one, with no copy.
 *
 * A stream is a hipStream_t or a cudaStream_t of the tensor's GPU, and NULL is the default stream.
 * On the CPU it is ignored. To look into a DLPack tensor, include <dlpack/dlpack.h>. */
#pragma once

#include <gst/hipvision/prelude.h>

G_BEGIN_DECLS

struct DLManagedTensorVersioned;

/**
 * GstHipVisionTensor:
 *
 * A dense, row-major, read-only tensor. It stays valid after its sample and its pipeline are gone.
 */
typedef struct _GstHipVisionTensor GstHipVisionTensor;

/**
 * GstHipVisionDeviceType:
 * @GST_HIP_VISION_DEVICE_CPU: the host's memory
 * @GST_HIP_VISION_DEVICE_CUDA: an NVIDIA GPU
 * @GST_HIP_VISION_DEVICE_ROCM: an AMD GPU
 *
 * Where a tensor lies. The values are DLPack's.
 */
typedef enum {
  GST_HIP_VISION_DEVICE_CPU = 1,
  GST_HIP_VISION_DEVICE_CUDA = 2,
  GST_HIP_VISION_DEVICE_ROCM = 10,
} GstHipVisionDeviceType;

/**
 * GstHipVisionExportFlags:
 * @GST_HIP_VISION_EXPORT_NONE: the tensor itself, read-only
 * @GST_HIP_VISION_EXPORT_COPY: a writable copy
 * @GST_HIP_VISION_EXPORT_TO_CPU: in the host's memory; from a GPU that waits, and gives a copy
 * @GST_HIP_VISION_EXPORT_UNORDERED: ignore the stream, as the caller orders the work
 *
 * How gst_hip_vision_tensor_to_dlpack() exports.
 */
typedef enum {
  GST_HIP_VISION_EXPORT_NONE = 0,
  GST_HIP_VISION_EXPORT_COPY = 1 << 0,
  GST_HIP_VISION_EXPORT_TO_CPU = 1 << 1,
  GST_HIP_VISION_EXPORT_UNORDERED = 1 << 2,
} GstHipVisionExportFlags;

/**
 * GstHipVisionRow:
 * @pts: the time of its frame
 * @x: the left of its region, in the pixels of that frame's buffer, before any crop meta
 * @y: the top of the region
 * @width: the width of the region
 * @height: the height of the region
 * @orientation: the GstVideoOrientationMethod that turned the region upright
 * @picture_x: the left of the scaled region in the image that was made of it: above 0 with a
 *   letterbox, and below with a crop
 * @picture_y: the top of the scaled region
 * @picture_width: the width of the scaled region
 * @picture_height: the height of the scaled region
 * @object: the id of the #GstHipVisionObject that the region is, or -1
 *
 * Where a row of a tensor came from.
 */
typedef struct {
  GstClockTime pts;
  gint x, y, width, height;
  gint orientation;
  gint picture_x, picture_y, picture_width, picture_height;
  gint object;
} GstHipVisionRow;

#define GST_HIP_VISION_TYPE_TENSOR (gst_hip_vision_tensor_get_type())
GST_HIP_VISION_API GType gst_hip_vision_tensor_get_type(void);

/**
 * gst_hip_vision_sample_get_tensor:
 * @sample: a sample whose payload is a tensor, or a frame with tensors on it
 * @id: (nullable): which tensor of a frame; %NULL takes the one that an element would
 * @error: says why the caps name no such tensor, or the buffer does not fit them
 *
 * Returns: (transfer full) (nullable): the tensor; or %NULL, with no error for a frame that was
 *   skipped or had no region
 */
GST_HIP_VISION_API GstHipVisionTensor *
gst_hip_vision_sample_get_tensor(GstSample *sample, const gchar *id, GError **error);

/**
 * gst_hip_vision_tensor_ref: (skip)
 * @tensor: a tensor
 *
 * Returns: (transfer full): @tensor
 */
GST_HIP_VISION_API GstHipVisionTensor *gst_hip_vision_tensor_ref(GstHipVisionTensor *tensor);

/**
 * gst_hip_vision_tensor_unref: (skip)
 * @tensor: (transfer full): a tensor
 *
 * Drops a reference.
 */
GST_HIP_VISION_API void gst_hip_vision_tensor_unref(GstHipVisionTensor *tensor);

/**
 * gst_hip_vision_tensor_get_data_type:
 * @tensor: a tensor
 *
 * Returns: the type of its values as caps name it, such as "float16"
 */
GST_HIP_VISION_API const gchar *gst_hip_vision_tensor_get_data_type(GstHipVisionTensor *tensor);

/**
 * gst_hip_vision_tensor_get_dims:
 * @tensor: a tensor
 * @count: (out): how many there are
 *
 * Returns: (array length=count) (transfer none): its true sizes, the slowest first
 */
GST_HIP_VISION_API const gint64 *gst_hip_vision_tensor_get_dims(GstHipVisionTensor *tensor,
                                                                gsize *count);

/**
 * gst_hip_vision_tensor_get_device:
 * @tensor: a tensor
 * @id: (out) (optional): which GPU of that kind; 0 on the CPU
 *
 * Returns: where it lies
 */
GST_HIP_VISION_API GstHipVisionDeviceType
gst_hip_vision_tensor_get_device(GstHipVisionTensor *tensor, gint *id);

/**
 * gst_hip_vision_tensor_get_rows:
 * @tensor: a tensor
 * @count: (out): how many there are; 0 unless it goes back to hiptensorconvert
 *
 * Returns: (array length=count) (transfer full) (nullable): where each row came from; free with
 *   g_free()
 */
GST_HIP_VISION_API GstHipVisionRow *gst_hip_vision_tensor_get_rows(GstHipVisionTensor *tensor,
                                                                   gsize *count);

/**
 * gst_hip_vision_tensor_get_data:
 * @tensor: a tensor
 * @stream: (nullable): the stream that will read it, which must outlive @tensor
 * @error: says how the device failed
 *
 * Makes later work on @stream wait until the tensor is written; the host does not wait. The
 * memory is not used again before the work is done that is queued there when @tensor is freed.
 *
 * Returns: (transfer none) (nullable): its address on its device; %NULL if it is empty, or on error
 */
GST_HIP_VISION_API gconstpointer gst_hip_vision_tensor_get_data(GstHipVisionTensor *tensor,
                                                                gpointer stream, GError **error);

/**
 * gst_hip_vision_tensor_to_dlpack:
 * @tensor: a tensor
 * @stream: (nullable): the stream that will read it, which must last until the deleter is called
 * @flags: how to export
 * @error: says how the device failed
 *
 * Like gst_hip_vision_tensor_get_data(), but the result holds the memory by itself. Call its
 * deleter, from any thread, as soon as the last work that reads it has been queued on @stream.
 * Neither call changes which GPU the thread has selected.
 *
 * Returns: (type gpointer) (transfer none) (nullable): a DLPack tensor, or %NULL on error
 */
GST_HIP_VISION_API struct DLManagedTensorVersioned *
gst_hip_vision_tensor_to_dlpack(GstHipVisionTensor *tensor, gpointer stream,
                                GstHipVisionExportFlags flags, GError **error);

/**
 * gst_hip_vision_sample_from_dlpack:
 * @managed: (type gpointer): a dense, row-major DLPack tensor, which this takes even on error
 * @stream: (nullable): the stream on which the work that writes it has been queued
 * @source: (nullable): the tensor that it was computed from, whose times and regions it takes over
 * @pts: its time, or %GST_CLOCK_TIME_NONE for that of @source
 * @error: says why it cannot be taken
 *
 * Wraps a tensor for appsrc's push-sample. Elements wait for @stream's work so far, and never
 * write to it. Its deleter is called, from any thread, once they are done; leave the values alone
 * until then. An element on another device reads it through the host, and so does one on its own
 * GPU if the address is no multiple of 16.
 *
 * Returns: (transfer full): a buffer with its tensor/strided caps, or %NULL on error
 */
GST_HIP_VISION_API GstSample *
gst_hip_vision_sample_from_dlpack(struct DLManagedTensorVersioned *managed, gpointer stream,
                                  GstHipVisionTensor *source, GstClockTime pts, GError **error);

/**
 * gst_hip_vision_get_intake_stream:
 * @type: a kind of GPU
 * @id: which of that kind
 * @error: says why there is no such GPU
 *
 * For a producer that hides its stream, and orders the consumer's behind it, as Python's do.
 *
 * Returns: (transfer none) (nullable): a stream to give to it, and then to
 *   gst_hip_vision_sample_from_dlpack(). It lasts as long as the process.
 */
GST_HIP_VISION_API gpointer gst_hip_vision_get_intake_stream(GstHipVisionDeviceType type, gint id,
                                                             GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstHipVisionTensor, gst_hip_vision_tensor_unref)

G_END_DECLS
