/* From a detector's candidates to objects. Every product that meets a sum is written as fmaf(), so
 * that no compiler has a choice, and all back ends agree to the bit. */
#pragma once

#include "classify.h"
#include "picture.h"

#define HV_DETECT_THREADS 256
#define HV_DETECT_LANES 32 /* runs of candidates that a block reads */
#define HV_SUPPRESS_THREADS 512
#define HV_DETECT_ROWS 32        /* of one launch */
#define HV_MOST_SURVIVORS 1000   /* of a group */
#define HV_MOST_CLASSES 0x1p24f  /* that a float can number */
#define HV_FARTHEST_EDGE 0x1p24f /* keeps areas finite */

typedef enum {
  HV_DETECT_AUTO,   /* only as a property's value */
  HV_DETECT_YOLOV8, /* centre, size, classes */
  HV_DETECT_YOLOX,  /* centre, size, objectness, classes */
  HV_DETECT_DETR,   /* as YOLOv8, in fractions of the image */
  HV_DETECT_BOXES,  /* corners, score, class */
} HvDetectFormat;

/* Whether YOLOX's boxes are still relative to the cells of its grids. */
typedef enum { HV_CELLS_AUTO, HV_CELLS_RAW, HV_CELLS_DECODED } HvCells;

/* Takes a row's boxes to the frame: swap the axes, scale, shift. */
typedef struct {
  int swap;
  float scale[2], shift[2];
  HvRect bounds;
} HvWayBack;

typedef struct __attribute__((aligned(16))) {
  float left, top, right, bottom; /* in the frame, not clipped */
  float score;
  int index, row;
} HvCandidate;

typedef struct {
  u32 count, invalid;
} HvTally;

/* Values of each candidate. Steps are in elements. */
typedef struct {
  const u8 *from;
  i64 row_step, anchor_step, value_step;
} HvColumns;

/* Candidates compete within a group of rows. Each has a place, by its row and anchor. */
typedef struct {
  HvCandidate *candidates; /* at their places; only those that passed are written */
  u64 *ranks;              /* of a group's scores and places, in any order, from its first place */
  HvTally *tallies;        /* of each group; zero between runs */
  int group_rows, anchors;
} HvContest;

typedef struct {
  HvColumns boxes, scores;
  HvContest contest;
  int classes; /* under a softmax, one more value follows them, which stands for no object */
  HvDetectFormat format;
  HvActivation activation;
  HvCells cells;
  int width, height;       /* of the image */
  float threshold;         /* the least of all classes */
  const float *thresholds; /* of the first classes, which leaves out the others; or NULL */
  int n_thresholds;
  int first_row;
  HvWayBack ways[HV_DETECT_ROWS]; /* from that row on */
} HvDetectArgs;

typedef struct {
  HvContest contest;
  float iou;
  int any_class, most;
  HvCandidate *survivors; /* [groups, most], the best first */
  HvTally *totals;        /* of each group */
} HvSuppressArgs;

typedef enum { HV_DROPPED, HV_PASSED, HV_INVALID } HvVerdict;

HV_FN int hv_is_finite(float value) {
  return fabsf(value) <= 0x1.fffffep127f;
}

HV_FN const u8 *hv_column_at(HvColumns columns, HvType type, int row, int anchor, int value) {
  return columns.from +
         (row * columns.row_step + anchor * columns.anchor_step + value * columns.value_step) *
             HV_TYPE_SIZE(type);
}

HV_FN float hv_column(HvColumns columns, HvType type, int row, int anchor, int value) {
  return hv_load_float(hv_column_at(columns, type, row, anchor, value), type, 0);
}

/* The score of a candidate whose best class has @rank. It is not finite if a value forbids one. */
HV_FN float hv_candidate_score(const HvDetectArgs *args, HvType type, int row, int anchor,
                               u64 rank) {
  float top = hv_rank_value(rank), total = 0.0f;
  if (args->activation == HV_ACTIVATION_SOFTMAX) {
    u64 nothing = hv_rank(hv_column(args->scores, type, row, anchor, args->classes), 0);
    top = hv_rank_value(HV_MAX(rank, nothing));
    for (int i = 0; i <= args->classes; i++)
      total += hv_exp(hv_column(args->scores, type, row, anchor, i) - top);
  }
  HvScore best = hv_score(args->activation, rank, top, total), object = {0, 1.0f};
  if (args->format == HV_DETECT_YOLOX) {
    float value = hv_column(args->boxes, type, row, anchor, 4);
    object = hv_score(args->activation == HV_ACTIVATION_SIGMOID ? HV_ACTIVATION_SIGMOID
                                                                : HV_ACTIVATION_NONE,
                      hv_rank(value, 0), value, 0.0f);
  }
  return best.index < 0 || object.index < 0 ? hv_bits_float(0x7f800000) : best.score * object.score;
}

HV_FN int hv_grid_cells(int width, int height, int stride) {
  return HV_DIV_UP(width, stride) * HV_DIV_UP(height, stride);
}

/* The last cell is in the far corner, so only a raw centre, an offset, is near 0.5. */
HV_FN int hv_cells_are_raw(const HvDetectArgs *args, HvType type, int row) {
  int last = args->contest.anchors - 1;
  if (args->cells != HV_CELLS_AUTO)
    return args->cells == HV_CELLS_RAW;
  float reach =
      hv_column(args->boxes, type, row, last, 0) + hv_column(args->boxes, type, row, last, 1);
  return !(reach > 16.0f && reach < 2.0f * (float)(args->width + args->height));
}

/* The grids have strides of 8, 16 and so on, and each is row-major. */
HV_FN void hv_decode_cell(float *box, int anchor, int width, int height) {
  int stride = 8;
  for (; anchor >= hv_grid_cells(width, height, stride); stride *= 2)
    anchor -= hv_grid_cells(width, height, stride);
  int across = HV_DIV_UP(width, stride), cell[2] = {anchor % across, anchor / across};
  HV_UNROLL
  for (int axis = 0; axis < 2; axis++) {
    float small = hv_exp(-fabsf(box[2 + axis]));
    box[axis] = (box[axis] + (float)cell[axis]) * (float)stride;
    box[2 + axis] = (box[2 + axis] < 0.0f ? small : 1.0f / HV_MAX(small, 0x1p-30f)) * (float)stride;
  }
}

HV_FN float hv_edge_back(const HvWayBack *way, int axis, float x, float y) {
  float edge = fmaf(axis != way->swap ? y : x, way->scale[axis], way->shift[axis]);
  return hv_clamp(edge, -HV_FARTHEST_EDGE, HV_FARTHEST_EDGE);
}

HV_FN int hv_edge_pixel(float edge, int start, int length) {
  return (int)rintf(hv_clamp(edge, (float)start, (float)(start + length)));
}

HV_FN HvRect hv_candidate_pixels(const HvCandidate *candidate, HvRect bounds) {
  HvRect box = {hv_edge_pixel(candidate->left, bounds.x, bounds.width),
                hv_edge_pixel(candidate->top, bounds.y, bounds.height), 0, 0};
  box.width = hv_edge_pixel(candidate->right, bounds.x, bounds.width) - box.x;
  box.height = hv_edge_pixel(candidate->bottom, bounds.y, bounds.height) - box.y;
  return box;
}

/* Fills in the edges of a @candidate that has the rest. */
HV_FN HvVerdict hv_candidate_box(const HvDetectArgs *args, HvType type, int anchor,
                                 HvCandidate *candidate) {
  const HvWayBack way = args->ways[candidate->row - args->first_row];
  float box[4];
  int finite = 1;
  HV_UNROLL
  for (int i = 0; i < 4; i++) {
    box[i] = hv_column(args->boxes, type, candidate->row, anchor, i);
    finite &= hv_is_finite(box[i]);
  }
  if (!finite)
    return HV_INVALID;
  if (args->format == HV_DETECT_YOLOX && hv_cells_are_raw(args, type, candidate->row))
    hv_decode_cell(box, anchor, args->width, args->height);
  HV_UNROLL
  for (int axis = 0; axis < 2; axis++) {
    float centre = box[axis], size = box[2 + axis];
    if (args->format != HV_DETECT_BOXES) {
      box[axis] = fmaf(size, -0.5f, centre);
      box[2 + axis] = fmaf(size, 0.5f, centre);
    }
  }
  if (!(box[2] > box[0] && box[3] > box[1]))
    return HV_DROPPED;
  float x0 = hv_edge_back(&way, 0, box[0], box[1]), x1 = hv_edge_back(&way, 0, box[2], box[3]);
  float y0 = hv_edge_back(&way, 1, box[0], box[1]), y1 = hv_edge_back(&way, 1, box[2], box[3]);
  candidate->left = HV_MIN(x0, x1);
  candidate->right = HV_MAX(x0, x1);
  candidate->top = HV_MIN(y0, y1);
  candidate->bottom = HV_MAX(y0, y1);
  HvRect pixels = hv_candidate_pixels(candidate, way.bounds);
  return pixels.width > 0 && pixels.height > 0 ? HV_PASSED : HV_DROPPED;
}

/* For a @score that is not below the least threshold. Writes a candidate that passes to its place,
 * and gives its @rank: of equal scores, the earlier place wins. */
HV_FN HvVerdict hv_candidate_enter(const HvDetectArgs *args, HvType type, int row, int anchor,
                                   int index, float score, u64 *rank) {
  if (!hv_is_finite(score))
    return HV_INVALID;
  if (args->format == HV_DETECT_BOXES) {
    float number = hv_column(args->boxes, type, row, anchor, 5);
    if (!(fabsf(number) < HV_MOST_CLASSES) || number != rintf(number))
      return HV_INVALID;
    index = (int)number;
  }
  if (index < 0 ||
      (args->thresholds && (index >= args->n_thresholds || score < args->thresholds[index])))
    return HV_DROPPED;
  HvCandidate candidate = {0.0f, 0.0f, 0.0f, 0.0f, score, index, row};
  HvVerdict verdict = hv_candidate_box(args, type, anchor, &candidate);
  int place = row * args->contest.anchors + anchor;
  if (verdict == HV_PASSED)
    args->contest.candidates[place] = candidate;
  *rank = hv_rank(score, place);
  return verdict;
}

HV_FN u64 *hv_group_ranks(HvContest contest, int group) {
  return contest.ranks + (i64)group * contest.group_rows * contest.anchors;
}

/* common / (areas - common) > iou, without the division. */
HV_FN int hv_suppresses(const HvSuppressArgs *args, const HvCandidate *better,
                        const HvCandidate *worse) {
  float width = HV_MIN(better->right, worse->right) - HV_MAX(better->left, worse->left);
  float height = HV_MIN(better->bottom, worse->bottom) - HV_MAX(better->top, worse->top);
  float common = HV_MAX(width, 0.0f) * HV_MAX(height, 0.0f);
  float areas = fmaf(worse->right - worse->left, worse->bottom - worse->top,
                     (better->right - better->left) * (better->bottom - better->top));
  return (args->any_class | (better->index == worse->index)) & (args->iou < 1.0f) &
         (fmaf(common, args->iou, common) > args->iou * areas);
}
