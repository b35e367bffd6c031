/* The base of elements that turn a model's output into labelled results. It has the properties
 * tensor, labels, activation, post-messages and invalid-rows. */
#pragma once

#include "base/element.h"
#include "results/classes.h"

typedef struct {
  HvElement parent;
  HvTensorLink in;
  HvActivation activation;
  gboolean posts;
  /* private */
  char *labels_path;
  HvLabels *labels; /* from that path */
} HvDecoder;

typedef struct {
  HvElementClass parent;

  /* Reads the properties, links to the tensor, and prepares for it. It may take further tensors off
   * the writable @caps, which are to go out. */
  gboolean (*prepare)(HvDecoder *self, GstCaps *caps, GError **error);

  /* Puts the results of @tensor, which it has lent, on the writable @buffer. */
  gboolean (*decode)(HvDecoder *self, GstBuffer *buffer, const HvTensor *tensor, GError **error);

  /* Frees what the two made, and is called before each prepare and at the stop. */
  void (*release)(HvDecoder *self);
} HvDecoderClass;

GType hv_decoder_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvDecoder, gst_object_unref)

/* The user's labels, or else those of the model that put out @tensor, or NULL. */
HvLabels *hv_decoder_labels(const HvDecoder *self, const HvTensor *tensor);

HvClass hv_class_new(const HvLabels *labels, int index, float score);

/* For messages: sets the fields index, score and, if there is one, label. */
void hv_structure_set_class(GstStructure *structure, const HvClass *class);

/* Takes @structure. */
void hv_array_append_structure(GValue *array, GstStructure *structure);

/* Posts @message, which it takes, with the fields pts and row. */
void hv_decoder_post(HvDecoder *self, GstStructure *message, GstClockTime pts, guint row);
