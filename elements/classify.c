/* hipclassify: a classifier's output to its best classes, with their labels. */
#include "elements.h"

#include "base/operator.h"
#include "inference/wish.h"
#include "ops/classify-op.h"
#include "results/classes.h"

typedef struct {
  HvElement parent;
  HvTensorLink in;
  HvClassify classify;
  GstAllocator *pool;
  char *labels_path;
  HvLabels *labels; /* from that path */
  guint top_k;
  double threshold;
  HvActivation activation;
  gboolean posts;
} GstHipClassify;

HV_DEFINE_ELEMENT(GstHipClassify, gst_hip_classify, hipclassify, HvElementClass,
                  hv_element_get_type())

#define SELF(element) ((GstHipClassify *)(element))

G_DEFINE_ENUM_TYPE(HvActivation, hv_activation, G_DEFINE_ENUM_VALUE(HV_ACTIVATION_AUTO, "auto"),
                   G_DEFINE_ENUM_VALUE(HV_ACTIVATION_SOFTMAX, "softmax"),
                   G_DEFINE_ENUM_VALUE(HV_ACTIVATION_SIGMOID, "sigmoid"),
                   G_DEFINE_ENUM_VALUE(HV_ACTIVATION_NONE, "none"))

static GstCaps *sink_caps(G_GNUC_UNUSED HvElement *element, GstCaps *downstream) {
  return hv_caps_either_way(downstream, hv_frame_caps_for(downstream, FALSE),
                            gst_caps_new_empty_simple(HV_TENSOR_CAPS), TRUE);
}

static gboolean load_labels(GstHipClassify *self, GError **error) {
  g_autofree char *path = NULL;
  g_object_get(self, "labels", &path, NULL);
  if (!g_set_str(&self->labels_path, path) && (self->labels || !path))
    return TRUE;
  g_clear_pointer(&self->labels, hv_labels_unref);
  return !path || (self->labels = hv_labels_load(path, error));
}

static gboolean start(HvElement *element, GError **error) {
  SELF(element)->pool = hv_pool_new(element->device, 1);
  return load_labels(SELF(element), error);
}

static void stop(HvElement *element) {
  GstHipClassify *self = SELF(element);
  gst_clear_object(&self->pool);
  g_clear_pointer(&self->labels_path, g_free);
  g_clear_pointer(&self->labels, hv_labels_unref);
}

static GstCaps *configure(HvElement *element, GstCaps *caps, G_GNUC_UNUSED GstCaps *downstream,
                          GError **error) {
  GstHipClassify *self = SELF(element);
  const HvPort *port = &self->in.port;
  gint64 rows, classes;
  g_object_get(self, "top-k", &self->top_k, "threshold", &self->threshold, "activation",
               &self->activation, "post-messages", &self->posts, NULL);
  if (!load_labels(self, error) || !hv_element_link_tensor(element, caps, &self->in, error) ||
      !hv_shape_rows_of_classes(&port->shape, &rows, &classes, error) ||
      !hv_classify_init(&self->classify, element->device, port->shape.type, error))
    return NULL;
  return self->in.on_frame ? hv_caps_replace_tensor(caps, port->id, NULL, NULL, 0)
                           : gst_caps_ref(caps);
}

/* How the values of one tensor become results. */
typedef struct {
  HvClassifyArgs args;
  gint64 rows;
  const HvLabels *labels;
  float unit; /* of the scores */
} Reading;

static gboolean plan_reading(GstHipClassify *self, const HvTensor *tensor, Reading *reading,
                             GError **error) {
  const HvOrigin *origin = &tensor->origin;
  gint64 classes;
  *reading = (Reading){.labels = self->labels
                                     ?: origin->model ? origin->model->labels
                                                      : NULL,
                       .unit = 1};
  if (!hv_shape_rows_of_classes(&tensor->shape, &reading->rows, &classes, error) ||
      (reading->labels && !hv_labels_check_count(reading->labels, classes, error)))
    return FALSE;
  HvClassifyArgs *args = &reading->args;
  *args = (HvClassifyArgs){
      .classes = (int)classes, .k = (int)MIN(self->top_k, classes), .activation = self->activation};
  if (reading->rows > G_MAXINT / args->k)
    return hv_fail(error, HV_ERROR_FORMAT,
                   "The tensor %s gives more than 2^31 results with top-k=%u",
                   hv_shape_text(&tensor->shape).text, self->top_k);
  if (args->activation != HV_ACTIVATION_AUTO)
    return TRUE;

  gboolean are_scores = self->in.port.id == g_quark_from_static_string(HV_ID_SCORES);
  args->activation = origin->output ? origin->output->activation
                     : are_scores   ? HV_ACTIVATION_NONE
                                    : HV_ACTIVATION_SOFTMAX;
  if (HV_TYPE_IS_FLOAT(tensor->shape.type))
    return TRUE;
  /* Quantised probabilities span their type. Quantised logits have a scale that nothing here gives.
   */
  reading->unit = 1.0f / 255;
  return (tensor->shape.type == HV_UINT8 && args->activation == HV_ACTIVATION_NONE) ||
         hv_fail(error, HV_ERROR_SETTINGS,
                 "The scale of the values in the tensor %s is unknown. Set activation=none to rank "
                 "them as they are",
                 hv_shape_text(&tensor->shape).text);
}

static void set_class(GstStructure *structure, const HvClass *class) {
  gst_structure_set_static_str(structure, "index", G_TYPE_INT, class->index, "score", G_TYPE_DOUBLE,
                               (double)class->score, NULL);
  if (class->label)
    gst_structure_set_static_str(structure, "label", G_TYPE_STRING, g_quark_to_string(class->label),
                                 NULL);
}

static void post_row(GstHipClassify *self, const HvClasses *results, guint index) {
  const HvClassRow *row = &results->rows[index];
  GstStructure *message = gst_structure_new_static_str("hipclassify", "pts", G_TYPE_UINT64,
                                                       row->pts, "row", G_TYPE_UINT, index, NULL);
  GValue classes = G_VALUE_INIT;
  gst_value_array_init(&classes, row->count);
  for (guint i = 0; i < row->count; i++) {
    GstStructure *class = gst_structure_new_static_str_empty("class");
    GValue value = G_VALUE_INIT;
    set_class(class, &results->classes[row->first + i]);
    g_value_take_boxed(g_value_init(&value, GST_TYPE_STRUCTURE), class);
    gst_value_array_append_and_take_value(&classes, &value);
  }
  if (row->count > 0)
    set_class(message, &results->classes[row->first]);
  gst_structure_take_value_static_str(message, "classes", &classes);
  gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), message));
}

/* Takes @buffer, and returns it with the results in place of a tensor on the frame. */
static GstBuffer *report(GstHipClassify *self, GstBuffer *buffer, const HvTensor *tensor,
                         const Reading *reading) {
  int k = reading->args.k;
  g_autofree HvClassRow *rows = g_new0(HvClassRow, reading->rows);
  g_autofree HvClass *classes = g_new0(HvClass, reading->rows * k);
  HvClasses results = {rows, classes, reading->rows, 0};
  guint invalid = 0;
  for (guint r = 0; r < results.n_rows; r++) {
    const HvScore *scores = reading->args.to + (gsize)r * k;
    const HvRow *origin = hv_tensor_row(tensor, r);
    rows[r].pts = origin ? origin->pts : GST_BUFFER_PTS(buffer);
    rows[r].first = results.n_classes;
    invalid += scores->index < 0;
    for (int i = 0; i < k && scores->index >= 0; i++) {
      float value = scores[i].score * reading->unit;
      if (self->threshold != 0 && value < (float)self->threshold)
        break;
      const char *label = reading->labels ? hv_labels_get(reading->labels, scores[i].index) : NULL;
      classes[results.n_classes++] = (HvClass){scores[i].index, value, g_quark_from_string(label)};
      rows[r].count++;
    }
    if (self->posts)
      post_row(self, &results, r);
  }
  hv_element_add_invalid_rows(&self->parent, invalid,
                              "held a NaN or an infinity, and got no class");
  buffer = self->in.on_frame ? hv_tensor_remove(buffer, self->in.port.id)
                             : gst_buffer_make_writable(buffer);
  hv_classes_attach(&results, buffer);
  return buffer;
}

static GstFlowReturn process(HvElement *element, GstBuffer *buffer, GError **error) {
  GstHipClassify *self = SELF(element);
  HvTensor tensor;
  Reading reading;
  if (!hv_tensor_peek(&self->in, buffer, &tensor, error))
    return hv_element_refuse(buffer);
  if (!tensor.data)
    return hv_element_push(element, buffer, error);
  g_autoptr(GstBuffer) scores = NULL;
  GstMapInfo map;
  if (!plan_reading(self, &tensor, &reading, error) ||
      !(scores = hv_classify_tensor(&self->classify, &element->job, self->pool, tensor.data,
                                    reading.args, reading.rows, error)))
    return hv_element_refuse(buffer);
  if (!gst_buffer_map(scores, &map, GST_MAP_READ)) {
    hv_memory_explain(gst_buffer_peek_memory(scores, 0), error);
    return hv_element_refuse(buffer);
  }
  reading.args.to = (HvScore *)map.data;
  buffer = report(self, buffer, &tensor, &reading);
  gst_buffer_unmap(scores, &map);
  return hv_element_push(element, buffer, error);
}

static gboolean custom_query(HvElement *element, GstQuery *query) {
  g_autofree char *tensor = NULL;
  guint top_k;
  HvActivation activation;
  g_object_get(element, "tensor", &tensor, "top-k", &top_k, "activation", &activation, NULL);
  hv_wishes_add_ranking(query, tensor, top_k, activation);
  return FALSE;
}

static void gst_hip_classify_class_init(HvElementClass *klass) {
  klass->sink_caps = sink_caps;
  klass->configure = configure;
  klass->process = process;
  klass->start = start;
  klass->stop = stop;
  klass->custom_query = custom_query;
  hv_element_class_describe(klass, "HIP classifier decoder", "Filter/Analyzer/Video/Tensor",
                            "Turns a classifier's output into its best classes, with their labels",
                            TRUE);
  hv_element_class_choose_tensor(klass);
  hv_element_class_count_invalid_rows(klass);
  hv_properties_install(
      klass,
      g_param_spec_string("labels", "Labels",
                          "A file of class names, in place of those that come with the model", NULL,
                          HV_PARAM_PLAYING),
      g_param_spec_uint("top-k", "Top k", "How many of the best classes to give", 1, HV_MAX_TOP_K,
                        1, HV_PARAM_PLAYING),
      g_param_spec_double("threshold", "Threshold", "The least score that is given; 0 gives all",
                          -G_MAXFLOAT, G_MAXFLOAT, 0, HV_PARAM_PLAYING),
      g_param_spec_enum(
          "activation", "Activation",
          "What turns the values into scores; auto follows the model, and else takes softmax",
          hv_activation_get_type(), HV_ACTIVATION_AUTO, HV_PARAM_PLAYING),
      g_param_spec_boolean("post-messages", "Post messages",
                           "Post a hipclassify message for each row", TRUE, HV_PARAM_PLAYING),
      NULL);
}

static void gst_hip_classify_init(G_GNUC_UNUSED GstHipClassify *self) {}
