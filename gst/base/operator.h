/* The base of elements that make one tensor from another, whichever way those travel. */
#pragma once

#include "base/element.h"

typedef struct {
  HvElement parent;
  HvTensorLink in;
  HvPort out;
  GstAllocator *pool;
} HvOperator;

typedef struct {
  HvElementClass parent;

  /* The id of the result on a frame. With NULL it takes the input's, and stands in for that. */
  const char *result_id;

  /* Whether run needs only the input's shape. It then gets no @from, and a @to on the host. */
  gboolean ignores_data;

  /* Reads the properties, and prepares for @from, whose first dimension may be free. */
  gboolean (*prepare)(HvOperator *self, const HvShape *from, GstCaps *downstream, GError **error);

  /* The result's shape: after prepare, and again for each tensor. */
  gboolean (*shape)(HvOperator *self, const HvShape *from, HvShape *to, GError **error);

  gboolean (*run)(HvOperator *self, HvJob *job, const HvTensor *tensor, const guint8 *from,
                  guint8 *to, GError **error);

  /* Optional. After the job has ended, with the writable @buffer that is about to be pushed. */
  gboolean (*finish)(HvOperator *self, GstBuffer *buffer, GError **error);

  /* Optional. Frees what prepare and run made, before each prepare and at the stop. */
  void (*release)(HvOperator *self);
} HvOperatorClass;

GType hv_operator_get_type(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvOperator, gst_object_unref)

#define HV_OPERATOR(object) ((HvOperator *)(object))
#define HV_OPERATOR_CLASS(klass) ((HvOperatorClass *)(klass))
