/* The type and dimensions of a dense, row-major tensor. */
#pragma once

#include <gst/analytics/analytics.h>

#include "types.h"

#define HV_MAX_RANK 8
#define HV_MAX_CLASSES (1 << 24)
#define HV_MAX_RESULT_ROWS (1 << 20) /* each of which becomes a message, and a line */
#define HV_MAX_TENSOR_BYTES (G_GINT64_CONSTANT(1) << 36)

/* A dimension that a model or caps leave open. In caps, an open first dimension is written 0. */
#define HV_DIM_FREE (-1)

typedef enum { HV_LAYOUT_UNKNOWN, HV_LAYOUT_PLANAR, HV_LAYOUT_PACKED } HvLayout;

typedef struct {
  HvType type;
  guint rank;
  gint64 dims[HV_MAX_RANK];
  HvLayout layout; /* of a tensor of images; unknown for any other */
} HvShape;

/* A shape with the id that it has in caps and metas. */
typedef struct {
  GQuark id;
  HvShape shape;
  gboolean column_major; /* a label that upstream puts on some outputs; the data is row-major */
} HvPort;

/* Where a tensor of images keeps what. */
typedef struct {
  HvLayout layout;
  int rows, channels, height, width; /* indices into dims; rows is -1 at rank 3 */
} HvImageAxes;

const char *hv_type_name(HvType type);
gboolean hv_type_from_name(const char *name, HvType *type);
GstTensorDataType hv_type_to_gst(HvType type);
gboolean hv_type_from_gst(GstTensorDataType data_type, HvType *type);

/* The product of dims[from] up to, but without, dims[to]. No dimension may be free. */
gint64 hv_shape_count(const HvShape *shape, guint from, guint to);
gsize hv_shape_bytes(const HvShape *shape);

/* Refuses a shape past HV_MAX_TENSOR_BYTES, after which no product of its dims overflows. */
gboolean hv_shape_check_size(const HvShape *shape, GError **error);

/* Refuses a tensor of @shape whose @rows are too many for each to be reported. */
gboolean hv_shape_check_result_rows(const HvShape *shape, gint64 rows, GError **error);

/* Whether @shape is one of those that @pattern, with its free dimensions, stands for. */
gboolean hv_shape_matches(const HvShape *shape, const HvShape *pattern);

/* Reads @shape as images of 1 or 3 channels. Fails where it is none, or could be either layout. */
gboolean hv_shape_image_axes(const HvShape *shape, HvImageAxes *axes, GError **error);
HvImageAxes hv_image_axes(guint rank, HvLayout layout);

/* hv_shape_image_axes(), for images of a type and a size that kernels make and edit. */
gboolean hv_shape_check_pixels(const HvShape *shape, HvImageAxes *axes, GError **error);

/* "float32 [?,3,224,224]", for messages. */
typedef struct {
  char text[16 + HV_MAX_RANK * 21];
} HvShapeText;
HvShapeText hv_shape_text(const HvShape *shape);

/* Reads @shape as rows of classes: [classes], or [rows,classes] with any more dimensions of 1. */
gboolean hv_shape_rows_of_classes(const HvShape *shape, gint64 *rows, gint64 *classes,
                                  GError **error);
