/* What an ONNX model and the files beside it say, read without any runtime. Immutable. */
#pragma once

#include "classify.h"
#include "model/labels.h"
#include "tensor/shape.h"
#include "video/preprocess.h"

#define HV_MAX_MODEL_OUTPUTS 1024
#define HV_MAX_MODEL_SIDE 16384 /* of the width and height that a file names */

typedef struct {
  char *name;                   /* in the graph */
  HvShape shape;                /* HV_DIM_FREE where the graph leaves a dimension open */
  gboolean ranked;              /* FALSE for an output whose shape the graph does not give at all */
  char *dim_names[HV_MAX_RANK]; /* of the free dimensions that have one */
  char *id;                     /* the tensor id that a .modelinfo gives, or NULL */
  gboolean column_major;        /* a .modelinfo labels it so; the data is row-major all the same */
  HvActivation activation;      /* outputs: none if the graph has applied one already */
} HvModelPort;

typedef struct {
  char *path;
  char *checksum; /* of the content, external weights included */
  HvModelPort input;
  HvModelPort *outputs;
  guint n_outputs;
  char *group_id; /* from a .modelinfo, or NULL */
  HvPreprocess preprocess;
  int width, height; /* the size that a config names, for a graph that leaves it open; or 0 */
  HvLabels *labels;  /* or NULL */
  gboolean has_foreign_config; /* beside it, which was not read */
  gboolean lacks_objectness;   /* its metadata shows that it is no YOLOX or YOLOv5 */
} HvModel;

/* Any thread may call. While its files are unchanged, a path's callers share one model. */
HvModel *hv_model_load(const char *path, GError **error);
HvModel *hv_model_ref(HvModel *model);
void hv_model_unref(HvModel *model);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HvModel, hv_model_unref)
