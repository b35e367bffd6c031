/* Tensors in caps, both ways that they travel: as the payload, in tensor/strided caps, or on the
 * frame, where the same caps stand in a group in the "tensors" field of the video's. */
#pragma once

#include "tensor/shape.h"

#define HV_TENSOR_CAPS "tensor/strided"

/* Upstream's ids for a classifier's output, which name both the group and the tensor. */
#define HV_ID_LOGITS "classification-generic-out"
#define HV_ID_SCORES "classification-generic-softmaxed-out"

/* The id of a model's input. */
#define HV_ID_INPUT "hipvision-input"

gboolean hv_is_payload(const GstStructure *structure);
gboolean hv_caps_are_payload(const GstCaps *caps);

/* Describes @port. A free first dimension becomes 0, and any other a range. */
GstStructure *hv_port_to_structure(const HvPort *port);

/* Replaces dimension @index of a tensor's @structure. */
void hv_structure_set_dim(GstStructure *structure, guint index, const GValue *dim);

/* Lets the first dimension be anything: a varying one too. */
void hv_structure_allow_any_rows(GstStructure *structure);

/* Reads a fixed tensor/strided structure. */
gboolean hv_port_from_structure(HvPort *port, const GstStructure *structure, GError **error);

/* Finds the tensor that an element is to read in the fixed @caps. On the frame it is the one called
 * @id. With NULL it is the one added last, or from among several the classifier's. */
gboolean hv_caps_find_tensor(const GstCaps *caps, const char *id, HvPort *port, GError **error);

/* What @structure offers or asks for a tensor: itself, or the last on its frame; or NULL. */
GstCaps *hv_structure_get_tensor(const GstStructure *structure);

/* Takes the tensor @id off the frames of the writable @caps. */
void hv_caps_remove_tensor(GstCaps *caps, GQuark id);

/* Puts @tensor on the frames of the writable @caps, in @group. */
void hv_caps_add_tensor(GstCaps *caps, const char *group, const GstCaps *tensor);

/* @caps with the tensor @consumed, which may be 0, replaced by those that were @made, travelling
 * the same way. A payload takes the first of them. */
GstCaps *hv_caps_replace_tensor(const GstCaps *caps, GQuark consumed, const char *group,
                                const HvPort *made, guint n_made);
