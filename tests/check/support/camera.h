/* Numbered frames and rows, on their way through small models. */
#pragma once

#include "fixture.h"
#include "standin-ort.h"
#include "support.h"

#define FRAME_TIME (GST_SECOND / 50)

/* Gives each of @tests a folder of its own, a stand-in with no history, and two models:
 * colour.onnx, the mean of each channel of [n,3,8,8], and negate.onnx, for rows of [n,4]. */
void use_models(TCase *tests);

#define COLOUR_MODEL(dims)                                                                         \
  "input x 1 " dims "\noutput y 1 n,3\nnode GlobalAveragePool x m\nnode Flatten m y"
#define ROWS_MODEL(operator, rows)                                                                 \
  "input x 1 " rows ",4\noutput y 1 " rows ",4\nnode " operator" x y"

/* The stand-in for ONNX Runtime; or NULL, with the test reported as skipped. */
const StandinOrtHooks *need_standin(void);

/* A field of the stats of the hipinference in @bin. */
guint64 stat_of(GstElement *bin, const char *field);

/* A payload of float32, numbered @number. */
GstBuffer *floats_new(const float *values, guint count, guint number);
void expect_floats(GstBuffer *buffer, const float *values, guint count);

/* hipinference with @properties, on payloads with any number of rows of four. */
GstHarness *rows_harness_new(const char *properties);

/* Row n holds n, n + 0.25, n + 0.5 and n + 0.75, and comes back negated. */
GstBuffer *rows_new(guint start, guint count, float sign);
void push_rows(GstHarness *harness, guint start, guint count);
void expect_rows(GstHarness *harness, guint start, guint count);

/* Sends row @number, and leaves the model stuck on it. */
void hold_model(const StandinOrtHooks *standin, GstHarness *harness, guint number);

/* Keeps the session busy until it has loaded a batch size, or each power of two up to one. */
void load_batch_size(GstHarness *harness, guint size);
void load_batch_sizes(GstHarness *harness, guint largest);

/* Frames whose colour is their number and the camera's id, through colour.onnx. */
typedef struct {
  GstHarness *harness;
  guint id, width, height;
  guint pushed, pulled;
} Camera;

#define CONVERT "hiptensorconvert scale=1"
#define INFER "hipinference model=colour.onnx"

Camera *camera_new(guint id, gboolean live, const char *description);
void camera_free(Camera *camera);
void camera_set_size(Camera *camera, guint width, guint height);
void camera_push(Camera *camera, guint count);

/* Checks the next frame out. TRUE if it has its result, and FALSE if it is marked as skipped. */
gboolean camera_pull(Camera *camera);
void camera_expect(Camera *camera, guint count);

/* Pushes @count frames, and expects a result for each. */
void camera_run(Camera *camera, guint count);
guint64 camera_stat(Camera *camera, const char *field);
