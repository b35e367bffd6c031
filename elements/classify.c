/* hipclassify: a classifier's output to its best classes, with their labels. */
#include "elements.h"

#include "base/decoder.h"
#include "inference/wish.h"
#include "ops/classify-op.h"
#include "results/classes.h"

typedef struct {
  HvDecoder parent;
  HvClassify classify;
  GstAllocator *pool;
  guint top_k;
  double threshold;
} GstHipClassify;

HV_DEFINE_ELEMENT(GstHipClassify, gst_hip_classify, hipclassify, HvDecoderClass,
                  hv_decoder_get_type())

#define SELF(element) ((GstHipClassify *)(element))

static void release(HvDecoder *decoder) {
  gst_clear_object(&SELF(decoder)->pool);
}

static gboolean prepare(HvDecoder *decoder, GstCaps *caps, GError **error) {
  GstHipClassify *self = SELF(decoder);
  HvElement *element = &decoder->parent;
  const HvShape *shape = &decoder->in.port.shape;
  gint64 rows, classes;
  g_object_get(self, "top-k", &self->top_k, "threshold", &self->threshold, NULL);
  self->pool = hv_pool_new(element->device, 1);
  return hv_element_link_tensor(element, caps, &decoder->in, error) &&
         hv_shape_rows_of_classes(shape, &rows, &classes, error) &&
         hv_classify_init(&self->classify, element->device, shape->type, error);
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
  *reading = (Reading){.labels = hv_decoder_labels(&self->parent, tensor), .unit = 1};
  if (!hv_shape_rows_of_classes(&tensor->shape, &reading->rows, &classes, error) ||
      !hv_shape_check_result_rows(&tensor->shape, reading->rows, error) ||
      (reading->labels && !hv_labels_check_count(reading->labels, classes, error)))
    return FALSE;
  HvClassifyArgs *args = &reading->args;
  *args = (HvClassifyArgs){.classes = (int)classes,
                           .k = (int)MIN(self->top_k, classes),
                           .activation = self->parent.activation};
  if (reading->rows * args->k > HV_MAX_SCORES)
    return hv_fail(error, HV_ERROR_FORMAT,
                   "The tensor %s with top-k=%u is past the limit of %d results",
                   hv_shape_text(&tensor->shape).text, self->top_k, HV_MAX_SCORES);
  if (args->activation != HV_ACTIVATION_AUTO)
    return TRUE;

  gboolean are_scores = self->parent.in.port.id == g_quark_from_static_string(HV_ID_SCORES);
  args->activation = origin->output ? origin->output->activation
                     : are_scores   ? HV_ACTIVATION_NONE
                                    : HV_ACTIVATION_SOFTMAX;
  if (HV_TYPE_IS_FLOAT(tensor->shape.type))
    return TRUE;
  /* Quantised probabilities span their type. The scale of quantised logits is unknown here. */
  reading->unit = 1.0f / 255;
  return (tensor->shape.type == HV_UINT8 && args->activation == HV_ACTIVATION_NONE) ||
         hv_fail(error, HV_ERROR_SETTINGS,
                 "The scale of the values in the tensor %s is unknown. Set activation=none to rank "
                 "them as they are",
                 hv_shape_text(&tensor->shape).text);
}

static void post_row(GstHipClassify *self, const HvClasses *results, guint index,
                     const HvRow *origin) {
  const HvClassRow *row = &results->rows[index];
  GstStructure *message = gst_structure_new_static_str_empty("hipclassify");
  GValue classes = G_VALUE_INIT;
  gst_value_array_init(&classes, row->count);
  for (guint i = 0; i < row->count; i++) {
    GstStructure *class = gst_structure_new_static_str_empty("class");
    hv_structure_set_class(class, &results->classes[row->first + i]);
    hv_array_append_structure(&classes, class);
  }
  if (row->count > 0)
    hv_structure_set_class(message, &results->classes[row->first]);
  if (origin && origin->is_object)
    gst_structure_set_static_str(message, "object", G_TYPE_UINT, origin->object, NULL);
  gst_structure_take_value_static_str(message, "classes", &classes);
  hv_decoder_post(&self->parent, message, row->pts, index);
}

static void report(GstHipClassify *self, GstBuffer *buffer, const HvTensor *tensor,
                   const Reading *reading) {
  int k = reading->args.k;
  g_autofree HvClassRow *rows = g_new0(HvClassRow, reading->rows);
  g_autofree HvClass *classes = g_new0(HvClass, reading->rows * k);
  g_autoptr(GArray) objects = g_array_new(FALSE, FALSE, sizeof(guint));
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
      classes[results.n_classes++] = hv_class_new(reading->labels, scores[i].index, value);
      rows[r].count++;
    }
    if (self->parent.in.on_frame && origin && origin->is_object)
      g_array_append_val(objects, origin->object);
    if (self->parent.posts)
      post_row(self, &results, r, origin);
  }
  hv_element_add_invalid_rows(HV_ELEMENT(self), invalid,
                              "held a NaN or an infinity, and got no class");
  if (objects->len > 0 && objects->len == results.n_rows)
    hv_classes_attach_to_objects(&results, (const guint *)objects->data, buffer);
  else
    hv_classes_attach(&results, buffer);
}

static gboolean decode(HvDecoder *decoder, GstBuffer *buffer, const HvTensor *tensor,
                       GError **error) {
  GstHipClassify *self = SELF(decoder);
  Reading reading;
  g_autoptr(GstBuffer) scores = NULL;
  GstMapInfo map;
  if (!plan_reading(self, tensor, &reading, error) ||
      !(scores = hv_classify_tensor(&self->classify, &decoder->parent.job, self->pool, tensor->data,
                                    reading.args, reading.rows, error)))
    return FALSE;
  if (!hv_buffer_map(scores, &map, GST_MAP_READ, error))
    return FALSE;
  reading.args.to = (HvScore *)map.data;
  report(self, buffer, tensor, &reading);
  hv_unmap(&map);
  return TRUE;
}

static gboolean custom_query(HvElement *element, GstQuery *query) {
  g_autofree char *tensor = NULL;
  guint top_k;
  HvActivation activation;
  g_object_get(element, "tensor", &tensor, "top-k", &top_k, "activation", &activation, NULL);
  hv_wishes_add_ranking(query, tensor, top_k, activation);
  return FALSE;
}

static void gst_hip_classify_class_init(HvDecoderClass *klass) {
  klass->prepare = prepare;
  klass->decode = decode;
  klass->release = release;
  klass->parent.custom_query = custom_query;
  hv_element_class_describe(klass, "HIP classifier decoder", "Filter/Analyzer/Video/Tensor",
                            "Turns a classifier's output into its best classes, with their labels",
                            TRUE);
  hv_properties_install(klass,
                        g_param_spec_uint("top-k", "Top k", "How many of the best classes to give",
                                          1, HV_MAX_TOP_K, 1, HV_PARAM_PLAYING),
                        g_param_spec_double("threshold", "Threshold",
                                            "The least score that is given; 0 gives all",
                                            -G_MAXFLOAT, G_MAXFLOAT, 0, HV_PARAM_PLAYING),
                        NULL);
}

static void gst_hip_classify_init(G_GNUC_UNUSED GstHipClassify *self) {}
