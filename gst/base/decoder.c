#include "base/decoder.h"

G_DEFINE_ABSTRACT_TYPE(HvDecoder, hv_decoder, hv_element_get_type())

#define SELF(element) ((HvDecoder *)(element))
#define CLASS(self) ((HvDecoderClass *)G_OBJECT_GET_CLASS(self))

G_DEFINE_ENUM_TYPE(HvActivation, hv_activation, G_DEFINE_ENUM_VALUE(HV_ACTIVATION_AUTO, "auto"),
                   G_DEFINE_ENUM_VALUE(HV_ACTIVATION_SOFTMAX, "softmax"),
                   G_DEFINE_ENUM_VALUE(HV_ACTIVATION_SIGMOID, "sigmoid"),
                   G_DEFINE_ENUM_VALUE(HV_ACTIVATION_NONE, "none"))

HvLabels *hv_decoder_labels(const HvDecoder *self, const HvTensor *tensor) {
  return self->labels || !tensor->origin.model ? self->labels : tensor->origin.model->labels;
}

HvClass hv_class_new(const HvLabels *labels, int index, float score) {
  return (HvClass){index, score, g_quark_from_string(labels ? hv_labels_get(labels, index) : NULL)};
}

void hv_structure_set_class(GstStructure *structure, const HvClass *class) {
  gst_structure_set_static_str(structure, "index", G_TYPE_INT, class->index, "score", G_TYPE_DOUBLE,
                               (double)class->score, NULL);
  if (class->label)
    gst_structure_set_static_str(structure, "label", G_TYPE_STRING, g_quark_to_string(class->label),
                                 NULL);
}

void hv_array_append_structure(GValue *array, GstStructure *structure) {
  GValue value = G_VALUE_INIT;
  g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), structure);
  gst_value_array_append_and_take_value(array, &value);
}

void hv_decoder_post(HvDecoder *self, GstStructure *message, GstClockTime pts, guint row) {
  gst_structure_set_static_str(message, "pts", G_TYPE_UINT64, pts, "row", G_TYPE_UINT, row, NULL);
  hv_element_post_result(&self->parent, message);
}

static GstCaps *sink_caps(G_GNUC_UNUSED HvElement *element, GstCaps *downstream) {
  return hv_caps_either_way(downstream, hv_frame_caps_for(downstream, FALSE),
                            gst_caps_new_empty_simple(HV_TENSOR_CAPS), TRUE);
}

static gboolean load_labels(HvElement *element, GError **error) {
  HvDecoder *self = SELF(element);
  g_autofree char *path = NULL;
  g_object_get(self, "labels", &path, NULL);
  if (!g_set_str(&self->labels_path, path) && (self->labels || !path))
    return TRUE;
  g_clear_pointer(&self->labels, hv_labels_unref);
  return !path || (self->labels = hv_labels_load(path, error));
}

static void stop(HvElement *element) {
  HvDecoder *self = SELF(element);
  CLASS(self)->release(self);
  g_clear_pointer(&self->labels_path, g_free);
  g_clear_pointer(&self->labels, hv_labels_unref);
}

static GstCaps *configure(HvElement *element, GstCaps *caps, G_GNUC_UNUSED GstCaps *downstream,
                          GError **error) {
  HvDecoder *self = SELF(element);
  g_autoptr(GstCaps) out = gst_caps_copy(caps);
  g_object_get(self, "activation", &self->activation, "post-messages", &self->posts, NULL);
  CLASS(self)->release(self);
  if (!load_labels(element, error) || !CLASS(self)->prepare(self, out, error))
    return NULL;
  if (self->in.on_frame)
    hv_caps_remove_tensor(out, self->in.port.id);
  return g_steal_pointer(&out);
}

static GstFlowReturn process(HvElement *element, GstBuffer *buffer, GError **error) {
  HvDecoder *self = SELF(element);
  HvTensor tensor;
  if (!hv_tensor_peek(&self->in, buffer, &tensor, error))
    return hv_element_refuse(buffer);
  if (!tensor.data)
    return hv_element_push(element, buffer, error);
  /* The buffer that lent the tensor may be given up for a copy. */
  if (!gst_buffer_is_writable(buffer)) {
    buffer = gst_buffer_make_writable(buffer);
    hv_tensor_peek(&self->in, buffer, &tensor, NULL);
  }
  if (!CLASS(self)->decode(self, buffer, &tensor, error))
    return hv_element_refuse(buffer);
  return hv_element_push(
      element, self->in.on_frame ? hv_tensor_remove(buffer, self->in.port.id) : buffer, error);
}

static void hv_decoder_class_init(HvDecoderClass *klass) {
  klass->parent.sink_caps = sink_caps;
  klass->parent.configure = configure;
  klass->parent.process = process;
  klass->parent.start = load_labels;
  klass->parent.stop = stop;
  hv_element_class_choose_tensor(klass);
  hv_element_class_count_invalid_rows(klass);
  hv_properties_install(
      klass,
      g_param_spec_string("labels", "Labels",
                          "A file of class names, in place of those that come with the model", NULL,
                          HV_PARAM_PLAYING),
      g_param_spec_enum("activation", "Activation",
                        "What turns the values into scores; auto follows the model",
                        hv_activation_get_type(), HV_ACTIVATION_AUTO, HV_PARAM_PLAYING),
      g_param_spec_boolean("post-messages", "Post messages", "Post the results as element messages",
                           TRUE, HV_PARAM_PLAYING),
      NULL);
}

static void hv_decoder_init(G_GNUC_UNUSED HvDecoder *self) {}
