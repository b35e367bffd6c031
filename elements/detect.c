/* hipdetect: a detector's output to objects on the frame. */
#include "elements.h"

#include "base/decoder.h"
#include "detect/choice.h"
#include "detect/detect-op.h"
#include "results/objects.h"

G_STATIC_ASSERT(HV_MAX_OBJECTS <= HV_MOST_SURVIVORS);

typedef struct {
  HvDecoder parent;
  HvTensorLink boxes; /* not on the frame, unless the model has two outputs */
  HvDetectHints hints;
  HvDetect detect;
  GStrv keep;              /* or NULL, for all */
  GArray *thresholds;      /* a double for each of those */
  HvVocabulary vocabulary; /* that keep was looked up in. Written under the object lock */
  double iou;
  gboolean asks_suppression;
} GstHipDetect;

HV_DEFINE_ELEMENT(GstHipDetect, gst_hip_detect, hipdetect, HvDecoderClass, hv_decoder_get_type())

#define SELF(element) ((GstHipDetect *)(element))

G_DEFINE_ENUM_TYPE(HvCells, hv_cells, G_DEFINE_ENUM_VALUE(HV_CELLS_AUTO, "auto"),
                   G_DEFINE_ENUM_VALUE(HV_CELLS_RAW, "raw"),
                   G_DEFINE_ENUM_VALUE(HV_CELLS_DECODED, "decoded"))

static void release(HvDecoder *decoder) {
  GstHipDetect *self = SELF(decoder);
  hv_detect_clear(&self->detect);
  g_clear_pointer(&self->keep, g_strfreev);
  g_clear_pointer(&self->thresholds, g_array_unref);
  GST_OBJECT_AUTO_LOCK(self, locker);
  hv_vocabulary_set(&self->vocabulary, NULL, 0);
}

static gboolean link_tensors(GstHipDetect *self, GstCaps *caps, GError **error) {
  g_autofree char *scores = NULL;
  g_autofree char *boxes = NULL;
  g_object_get(self, "tensor", &scores, "boxes-tensor", &boxes, NULL);
  gboolean may_be_two = !hv_caps_are_payload(caps) && (self->hints.format == HV_DETECT_AUTO ||
                                                       self->hints.format == HV_DETECT_DETR);
  if (boxes && !may_be_two)
    return hv_fail(error, HV_ERROR_SETTINGS,
                   "boxes-tensor is for format=detr, with both tensors on the frame");
  if (!may_be_two ||
      !hv_tensor_link_init(&self->boxes, caps, boxes ?: "pred_boxes", boxes ? error : NULL)) {
    self->boxes.on_frame = FALSE;
    return !boxes && hv_tensor_link_init(&self->parent.in, caps, scores, error);
  }
  hv_caps_remove_tensor(caps, self->boxes.port.id);
  return hv_tensor_link_init(&self->parent.in, caps, scores ?: "logits", error);
}

static gboolean read_choice(GstHipDetect *self, double threshold, GError **error) {
  if (!hv_property_get_labels(self, "keep", &self->keep, error))
    return FALSE;
  guint count = self->keep ? g_strv_length(self->keep) : 0;
  GArray *thresholds = self->thresholds = hv_property_get_numbers(self, "thresholds", error);
  if (!thresholds)
    return FALSE;
  if (thresholds->len > 0 && thresholds->len != count)
    return hv_fail(error, HV_ERROR_SETTINGS, "thresholds has %u numbers, but keep has %u labels",
                   thresholds->len, count);
  while (thresholds->len < count)
    g_array_append_val(thresholds, threshold);
  for (guint i = 0; i < count; i++) {
    double own = g_array_index(thresholds, double, i);
    if (own < 0 || own > 1)
      return hv_fail(error, HV_ERROR_SETTINGS, "thresholds are from 0 to 1, but one is %g", own);
  }
  return TRUE;
}

static gboolean prepare(HvDecoder *decoder, GstCaps *caps, GError **error) {
  GstHipDetect *self = SELF(decoder);
  HvDetectHints *hints = &self->hints;
  HvDetect *detect = &self->detect;
  const HvShape *shape = &decoder->in.port.shape;
  double threshold;
  hints->activation = decoder->activation;
  g_object_get(self, "format", &hints->format, "cells", &hints->cells, "image-width", &hints->width,
               "image-height", &hints->height, "threshold", &threshold, "iou", &self->iou, NULL);
  if (!hints->width != !hints->height)
    return hv_fail(error, HV_ERROR_SETTINGS, "Set both image-width and image-height, or neither");
  if (!read_choice(self, threshold, error) || !link_tensors(self, caps, error) ||
      !hv_reading_check(shape, self->boxes.on_frame ? &self->boxes.port.shape : NULL, error) ||
      !hv_detect_init(detect, decoder->parent.device, shape, error))
    return FALSE;
  detect->threshold = (float)threshold;
  g_object_get(self, "class-agnostic", &detect->any_class, "max-objects", &detect->most, NULL);
  self->asks_suppression = detect->any_class || hv_property_is_set(self, "iou");
  return TRUE;
}

/* A model's labels come with its tensors. */
static gboolean choose_classes(GstHipDetect *self, HvLabels *labels, const HvDetectArgs *args,
                               GError **error) {
  HvVocabulary now = {labels, args->format == HV_DETECT_BOXES ? HV_MAX_LABELS : args->classes};
  if (now.labels == self->vocabulary.labels && now.classes == self->vocabulary.classes)
    return TRUE;
  if (self->keep) {
    g_autoptr(GArray) table =
        hv_choose_classes(self->keep, (const double *)self->thresholds->data, &now, error);
    if (!table || !hv_detect_choose(&self->detect, table, error))
      return FALSE;
  }
  GST_OBJECT_AUTO_LOCK(self, locker);
  hv_vocabulary_set(&self->vocabulary, now.labels, now.classes);
  return TRUE;
}

static void post(GstHipDetect *self, const HvObject *objects, guint count, GstClockTime pts,
                 guint row) {
  GValue array = G_VALUE_INIT;
  gst_value_array_init(&array, count);
  for (guint i = 0; i < count; i++) {
    HvRect box = objects[i].box;
    GstStructure *object = gst_structure_new_static_str(
        "object", "x", G_TYPE_INT, box.x, "y", G_TYPE_INT, box.y, "width", G_TYPE_INT, box.width,
        "height", G_TYPE_INT, box.height, NULL);
    hv_structure_set_class(object, &objects[i].class);
    hv_array_append_structure(&array, object);
  }
  GstStructure *message = gst_structure_new_static_str_empty("hipdetect");
  gst_structure_take_value_static_str(message, "objects", &array);
  hv_decoder_post(&self->parent, message, pts, row);
}

static void report_frame(GstHipDetect *self, GstBuffer *frame, const HvTensor *tensor,
                         HvObject *objects, guint count) {
  hv_objects_attach(objects, count, frame);
  for (guint i = 0; i < count; i++) {
    const HvRow *origin = hv_tensor_row(tensor, objects[i].row);
    if (origin && origin->is_object)
      hv_object_set_parent(frame, objects[i].id, origin->object);
  }
  if (self->parent.posts)
    post(self, objects, count, GST_BUFFER_PTS(frame), 0);
}

static void report_rows(GstHipDetect *self, GstBuffer *payload, const HvTensor *tensor,
                        guint n_rows, HvObject *objects, guint count) {
  g_autofree HvClassRow *rows = g_new0(HvClassRow, n_rows);
  for (guint row = 0, first = 0, end = 0; row < n_rows; row++, first = end) {
    const HvRow *origin = hv_tensor_row(tensor, row);
    rows[row].pts = origin ? origin->pts : GST_BUFFER_PTS(payload);
    while (end < count && objects[end].row == row)
      end++;
    if (self->parent.posts)
      post(self, objects + first, end - first, rows[row].pts, row);
  }
  if (n_rows == 1)
    hv_objects_attach(objects, count, payload);
  else
    hv_objects_attach_batch(objects, count, rows, n_rows, payload);
}

static gboolean decode(HvDecoder *decoder, GstBuffer *buffer, const HvTensor *tensor,
                       GError **error) {
  GstHipDetect *self = SELF(decoder);
  HvElement *element = &decoder->parent;
  const GstVideoInfo *frame = decoder->in.on_frame ? &element->info : NULL;
  HvLabels *labels = hv_decoder_labels(decoder, tensor);
  HvTensor boxes = {0};
  HvReading reading;
  if (self->boxes.on_frame && !hv_tensor_peek(&self->boxes, buffer, &boxes, error))
    return FALSE;
  if (self->boxes.on_frame && !boxes.data)
    return hv_fail(error, HV_ERROR_FORMAT, "The frame has scores, but not the tensor %s",
                   g_quark_to_string(self->boxes.port.id));
  if (!hv_reading_init(&reading, &self->hints, tensor, boxes.data ? &boxes.shape : NULL, frame,
                       labels, error) ||
      !choose_classes(self, labels, &reading.args, error))
    return FALSE;
  /* DETR is trained to give each object once, so those that overlap are true. */
  gboolean suppresses = reading.args.format != HV_DETECT_DETR || self->asks_suppression;
  self->detect.iou = suppresses ? (float)self->iou : 1;

  g_autofree HvWayBack *ways = g_new(HvWayBack, reading.rows);
  for (int row = 0; row < reading.rows; row++)
    ways[row] = hv_reading_way_back(&reading, tensor, row, frame);
  guint64 invalid;
  g_autoptr(GArray) found = hv_detect_run(&self->detect, &element->job, &reading, ways,
                                          tensor->data, boxes.data, &invalid, error);
  if (!found)
    return FALSE;
  hv_element_add_invalid_rows(element, invalid,
                              "held a NaN, an infinity or no class's index, and gave no object");

  g_autofree HvObject *objects = g_new(HvObject, found->len + 1);
  for (guint i = 0; i < found->len; i++) {
    const HvDetection *one = &g_array_index(found, HvDetection, i);
    objects[i] =
        (HvObject){.box = one->box,
                   .class = hv_class_new(labels, one->candidate.index, one->candidate.score),
                   .row = one->candidate.row};
  }
  if (frame)
    report_frame(self, buffer, tensor, objects, found->len);
  else
    report_rows(self, buffer, tensor, reading.rows, objects, found->len);
  if (boxes.data)
    hv_tensor_remove(buffer, self->boxes.port.id);
  return TRUE;
}

static void upstream_query(HvElement *element, GstQuery *query) {
  GST_OBJECT_AUTO_LOCK(element, locker);
  hv_vocabularies_add(query, &SELF(element)->vocabulary);
}

static void gst_hip_detect_class_init(HvDecoderClass *klass) {
  klass->parent.upstream_query = upstream_query;
  klass->prepare = prepare;
  klass->decode = decode;
  klass->release = release;
  hv_element_class_describe(klass, "HIP detector decoder", "Filter/Analyzer/Video/Tensor",
                            "Turns a detector's output into objects, with their boxes and labels",
                            TRUE);
  hv_properties_install(
      klass,
      g_param_spec_enum("format", "Format", "What the tensor holds; auto goes by shape and labels",
                        hv_detect_format_get_type(), HV_DETECT_AUTO, HV_PARAM_PLAYING),
      g_param_spec_double("threshold", "Threshold", "The least score that is given", 0, 1, 0.3,
                          HV_PARAM_PLAYING),
      g_param_spec_double("iou", "IoU",
                          "A box that overlaps a better one by more is dropped; 1 drops none", 0, 1,
                          0.45, HV_PARAM_PLAYING),
      g_param_spec_boolean("class-agnostic", "Class-agnostic",
                           "Let boxes of different classes suppress each other", FALSE,
                           HV_PARAM_PLAYING),
      g_param_spec_int("max-objects", "Most objects", "How many of the best objects to give", 1,
                       HV_MAX_OBJECTS, 300, HV_PARAM_PLAYING),
      hv_param_spec_labels("keep", "Keep", "The only labels to give, such as <person,car>"),
      hv_param_spec_numbers("thresholds", "Thresholds", "A threshold for each label of keep"),
      g_param_spec_enum("cells", "Cells",
                        "Whether YOLOX's boxes are relative to its grids' cells, or in pixels",
                        hv_cells_get_type(), HV_CELLS_AUTO, HV_PARAM_PLAYING),
      g_param_spec_string("boxes-tensor", "Boxes tensor",
                          "The id of a DETR's second output, if it is not pred_boxes", NULL,
                          HV_PARAM_PLAYING),
      g_param_spec_int("image-width", "Image width",
                       "Of the model's input, for a tensor that hiptensorconvert did not lead to",
                       0, HV_MAX_SIDE, 0, HV_PARAM_PLAYING),
      g_param_spec_int("image-height", "Image height", "Goes with image-width", 0, HV_MAX_SIDE, 0,
                       HV_PARAM_PLAYING),
      NULL);
}

static void gst_hip_detect_init(G_GNUC_UNUSED GstHipDetect *self) {}
