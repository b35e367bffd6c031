/* Seeded tensors, full of ties and overlaps, against the textbook's steps in double precision. */
#include <math.h>

#include "found.h"

#define WIDTH 256
#define HEIGHT 128
#define CELLS (WIDTH * HEIGHT / 1024 * 21)

typedef enum { ACROSS, ALONG, YOLOX, DETR, SOFTMAX, BOXES, N_KINDS } Kind;

static const char *const kinds[] = {"yolov8", "yolov8", "yolox", "detr", "detr activation=softmax",
                                    "boxes"};

typedef struct {
  Kind kind;
  int bits, rows, anchors, classes, most;
  double threshold, iou;
  gboolean any_class;
} Case;

static int values_of(const Case *c) {
  return c->kind == BOXES ? 6 : 4 + c->classes + (c->kind == YOLOX || c->kind == SOFTMAX);
}

static gint64 place_of(const Case *c, gint64 row, gint64 anchor, gint64 value) {
  return c->kind == ACROSS ? (row * values_of(c) + value) * c->anchors + anchor
                           : (row * c->anchors + anchor) * values_of(c) + value;
}

/* Scores are sixteenths and edges whole pixels, so that many are equal and little is rounded. */
static void draw_candidate(const Case *c, GRand *random, double *v) {
  for (int i = 4; i < values_of(c); i++) {
    v[i] = c->kind == SOFTMAX ? g_rand_double_range(random, -4, 4)
                              : g_rand_int_range(random, 0, g_rand_int(random) % 4 ? 8 : 17) / 16.0;
  }
  for (int axis = 0; axis < 2; axis++) {
    int side = axis ? HEIGHT : WIDTH;
    double centre =
        16 * g_rand_int_range(random, -1, side / 16 + 2) + g_rand_int_range(random, 0, 4);
    double size = 2 * g_rand_int_range(random, 0, 20);
    double unit = c->kind == DETR || c->kind == SOFTMAX ? side : 1;
    v[axis] = c->kind == BOXES ? centre - size / 2 : centre / unit;
    v[2 + axis] = c->kind == BOXES ? centre + size / 2 : size / unit;
    if (c->kind == YOLOX) {
      v[axis] = g_rand_double(random);
      v[2 + axis] = g_rand_double_range(random, -1, 2);
    }
  }
  if (c->kind == BOXES)
    v[5] = g_rand_int_range(random, -1, c->classes);
}

typedef struct {
  double edge[4], score;
  int index;
} Candidate;

static void find_cell(int anchor, int *x, int *y, int *stride) {
  for (*stride = 8;; *stride *= 2) {
    for (*y = 0; *y < HEIGHT / *stride; ++*y) {
      for (*x = 0; *x < WIDTH / *stride; ++*x) {
        if (anchor-- == 0)
          return;
      }
    }
  }
}

static Candidate decode(const Case *c, int anchor, const double *v) {
  if (c->kind == BOXES)
    return (Candidate){{v[0], v[1], v[2], v[3]}, v[4], (int)v[5]};
  const double *scores = v + 4 + (c->kind == YOLOX);
  int best = 0;
  for (int i = 0; i < c->classes; i++)
    best = scores[i] > scores[best] ? i : best;
  double score = scores[best], x = v[0], y = v[1], width = v[2], height = v[3], total = 0;
  if (c->kind == SOFTMAX) {
    for (int i = 0; i <= c->classes; i++)
      total += exp(scores[i] - score);
    score = 1 / total;
  }
  if (c->kind == YOLOX) {
    int column, line, stride;
    find_cell(anchor, &column, &line, &stride);
    x = (x + column) * stride, y = (y + line) * stride;
    width = exp(width) * stride, height = exp(height) * stride;
    score *= v[4];
  } else if (c->kind == DETR || c->kind == SOFTMAX) {
    x *= WIDTH, y *= HEIGHT, width *= WIDTH, height *= HEIGHT;
  }
  return (Candidate){{x - width / 2, y - height / 2, x + width / 2, y + height / 2}, score, best};
}

static double area(const double *edge) {
  return fmax(edge[2] - edge[0], 0) * fmax(edge[3] - edge[1], 0);
}

static double overlap(const double *a, const double *b) {
  double common =
      area((double[]){fmax(a[0], b[0]), fmax(a[1], b[1]), fmin(a[2], b[2]), fmin(a[3], b[3])});
  return common / (area(a) + area(b) - common);
}

static void to_pixels(const double *edge, double *pixels) {
  for (int i = 0; i < 4; i++)
    pixels[i] = nearbyint(fmin(fmax(edge[i], 0), i % 2 ? HEIGHT : WIDTH));
}

static int by_score(const void *a, const void *b) {
  double first = ((const Candidate *)a)->score, second = ((const Candidate *)b)->score;
  return (first < second) - (first > second);
}

static GArray *reference(const Case *c, const Array *array, int row, guint *passed) {
  g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Candidate));
  g_autofree double *v = g_new0(double, values_of(c) + 6);
  for (int anchor = 0; anchor < c->anchors; anchor++) {
    for (int i = 0; i < values_of(c); i++)
      v[i] = (double)array_get(array, place_of(c, row, anchor, i));
    Candidate candidate = decode(c, anchor, v);
    double pixels[4];
    to_pixels(candidate.edge, pixels);
    if (candidate.score >= c->threshold && candidate.index >= 0 && area(pixels) > 0)
      g_array_append_val(all, candidate);
  }
  *passed = all->len;
  g_array_sort(all, by_score); /* which is stable */
  GArray *kept = g_array_new(FALSE, FALSE, sizeof(Candidate));
  for (guint i = 0; i < all->len && kept->len < (guint)c->most; i++) {
    const Candidate *next = &g_array_index(all, Candidate, i);
    gboolean survives = TRUE;
    for (guint k = 0; k < kept->len; k++) {
      const Candidate *better = &g_array_index(kept, Candidate, k);
      if ((c->any_class || better->index == next->index) &&
          overlap(better->edge, next->edge) > c->iou)
        survives = FALSE;
    }
    if (survives)
      g_array_append_val(kept, *next);
  }
  return kept;
}

/* Two tensors, so that the first leaves nothing behind. Returns the most that passed in a row. */
static guint check(const Case *c, GRand *random) {
  g_autoptr(Array) array = array_new("float%d <%d,%d,%d>", c->bits, c->rows,
                                     c->kind == ACROSS ? values_of(c) : c->anchors,
                                     c->kind == ACROSS ? c->anchors : values_of(c));
  g_autofree char *description = array_describe(array);
  GstHarness *harness =
      harness_new("hipdetect name=it format=%s image-width=%d image-height=%d max-objects=%d",
                  kinds[c->kind], WIDTH, HEIGHT, c->most);
  g_object_set(harness_child(harness, "it"), "threshold", c->threshold, "iou", c->iou,
               "class-agnostic", c->any_class, NULL);
  send_caps(harness, tensor_caps(description));
  g_autofree double *v = g_new0(double, values_of(c) + 6);
  guint most_passed = 0, passed;
  for (int turn = 0; turn < 2; turn++) {
    for (int i = 0; i < c->rows * c->anchors; i++) {
      draw_candidate(c, random, v);
      for (int k = 0; k < values_of(c); k++)
        array_set(array, place_of(c, i / c->anchors, i % c->anchors, k), v[k]);
    }
    gst_buffer_unref(pass_buffer(harness, array_to_buffer(array)));
    for (int row = 0; row < c->rows; row++) {
      g_autoptr(GArray) found = pop_found(harness_bus(harness), row);
      g_autoptr(GArray) expected = reference(c, array, row, &passed);
      most_passed = MAX(most_passed, passed);
      fail_unless(found->len == expected->len, "%s %s, row %d: %u objects, for %u", kinds[c->kind],
                  description, row, found->len, expected->len);
      for (guint i = 0; i < found->len; i++) {
        const Found *got = &g_array_index(found, Found, i);
        const Candidate *right = &g_array_index(expected, Candidate, i);
        double box[4];
        to_pixels(right->edge, box);
        fail_unless(got->index == right->index && fabs(got->score - right->score) < 1e-6 &&
                        got->left == box[0] && got->top == box[1] && got->right == box[2] &&
                        got->bottom == box[3],
                    "%s %s, row %d: object %u differs", kinds[c->kind], description, row, i);
      }
    }
  }
  harness_free(harness);
  return most_passed;
}

GST_START_TEST(random_tensors_match_the_reference)
{
  static const int classes[] = {1, 3, 9, 41, 83};
  g_autoptr(GRand) random = g_rand_new_with_seed(__i__);
  Case c = {.kind = __i__ % N_KINDS, .bits = __i__ / N_KINDS % 2 ? 16 : 32};
  c.rows = g_rand_int_range(random, 1, 3);
  /* Whole chunks, or not. */
  c.anchors = c.kind == YOLOX
                  ? CELLS
                  : 8 * g_rand_int_range(random, 12, 50) + __i__ / (2 * N_KINDS) % 2 * 3;
  c.classes = classes[__i__ % G_N_ELEMENTS(classes)];
  c.most = g_rand_int_range(random, 1, 300);
  c.threshold = g_rand_int_range(random, 0, c.kind == SOFTMAX ? 2 : 12) / 16.0;
  c.iou = g_rand_int_range(random, 0, 5) / 8.0;
  c.any_class = g_rand_boolean(random);
  fail_unless(check(&c, random) > 0);
}
GST_END_TEST

/* Few survive, so that the last candidates to pass count too. */
GST_START_TEST(any_number_of_candidates_may_pass)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(1);
  fail_unless(check(&(Case){ACROSS, 32, 1, 8400, 2, 1000, 0, 0, TRUE}, random) > 5000);
}
GST_END_TEST

GST_START_TEST(the_most_objects_are_given)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(2);
  fail_unless(check(&(Case){ALONG, 16, 2, 8400, 20, 1000, 0, 0.75, FALSE}, random) > 5000);
}
GST_END_TEST

GST_START_TEST(rows_may_take_several_launches)
{
  g_autoptr(GRand) random = g_rand_new_with_seed(3);
  fail_unless(check(&(Case){ACROSS, 32, 35, 8, 2, 2, 0.25, 0.5, FALSE}, random) > 0);
}
GST_END_TEST

static void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, random_tensors_match_the_reference, 0,
                      (test_backend() == ON_SIMULATOR ? 4 : 20) * N_KINDS);
  tcase_add_test(tests, any_number_of_candidates_may_pass);
  tcase_add_test(tests, the_most_objects_are_given);
  tcase_add_test(tests, rows_may_take_several_launches);
}

TEST_MAIN("detect-random", add_tests)
