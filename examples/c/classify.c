/* Prints where a model's output lies, and the best class, for each frame of a file.
 *
 *   cc classify.c -o classify $(pkg-config --cflags --libs gstreamer-hipvision-1.0)
 *   ./classify MODEL.onnx FILE
 */
#include <gst/hipvision/hipvision.h>

static const char *const description =
    "filesrc name=file ! decodebin ! hiptensorconvert ! hipinference name=model ! tee name=fork "
    "fork. ! queue ! appsink name=outputs caps=video/x-raw emit-signals=true sync=false "
    "fork. ! queue ! hipclassify ! appsink name=results caps=video/x-raw emit-signals=true "
    "sync=false";

static GstFlowReturn show_output(GstElement *sink) {
  g_autoptr(GstSample) sample = NULL;
  g_autoptr(GError) error = NULL;
  g_signal_emit_by_name(sink, "pull-sample", &sample);
  g_autoptr(GstHipVisionTensor) tensor = gst_hip_vision_sample_get_tensor(sample, NULL, &error);

  /* Give it your own stream for NULL, and launch your kernels there before the tensor is freed. */
  gconstpointer address = tensor ? gst_hip_vision_tensor_get_data(tensor, NULL, &error) : NULL;
  if (error) {
    g_printerr("%s\n", error->message);
    return GST_FLOW_ERROR;
  }
  if (address) {
    gsize rank;
    const gint64 *dims = gst_hip_vision_tensor_get_dims(tensor, &rank);
    gboolean on_cpu = gst_hip_vision_tensor_get_device(tensor, NULL) == GST_HIP_VISION_DEVICE_CPU;
    g_print("output: rows of %" G_GINT64_FORMAT " %s at %p on the %s\n", dims[rank - 1],
            gst_hip_vision_tensor_get_data_type(tensor), address, on_cpu ? "CPU" : "GPU");
  }
  return GST_FLOW_OK;
}

static GstFlowReturn show_result(GstElement *sink) {
  g_autoptr(GstSample) sample = NULL;
  gsize count;
  g_signal_emit_by_name(sink, "pull-sample", &sample);
  g_autofree GstHipVisionClass *best =
      gst_hip_vision_buffer_get_classes(gst_sample_get_buffer(sample), NULL, &count);
  if (count > 0)
    g_print("class %d (%s): %.2f\n", best->index, best->label ? best->label : "no label",
            best->score);
  return GST_FLOW_OK;
}

static void connect_sink(GstElement *pipeline, const char *name,
                         GstFlowReturn (*show)(GstElement *)) {
  g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), name);
  g_signal_connect(sink, "new-sample", G_CALLBACK(show), NULL);
}

static void play(GstElement *pipeline, GError **error) {
  g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  g_autoptr(GstMessage) end =
      gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
    gst_message_parse_error(end, error, NULL);
  gst_element_set_state(pipeline, GST_STATE_NULL);
}

int main(int argc, char **argv) {
  gst_init(&argc, &argv);
  if (argc != 3) {
    g_printerr("usage: %s MODEL.onnx FILE\n", argv[0]);
    return 2;
  }
  g_autoptr(GError) error = NULL;
  g_autoptr(GstElement) pipeline = gst_parse_launch(description, &error);
  if (!error) {
    gst_child_proxy_set(GST_CHILD_PROXY(pipeline), "model::model", argv[1], "file::location",
                        argv[2], NULL);
    connect_sink(pipeline, "outputs", show_output);
    connect_sink(pipeline, "results", show_result);
    play(pipeline, &error);
  }
  if (error)
    g_printerr("%s\n", error->message);
  return error != NULL;
}
