#include "track/tracker.h"

#include "track/assignment.h"
#include "track/sieve.h"

/* Standard deviations, as parts of a box's size: of a detection and of a frame's step, of a frame's
 * change of speed, and of a new track's speed. */
#define PLACE_NOISE (1.0f / 20)
#define SPEED_NOISE (1.0f / 160)
#define FIRST_SPEED (1.0f / 4)

#define SAME_OBJECT 0.6f /* the overlap at which boxes of two classes are taken for one object */
#define MAX_LEAD 5.0f    /* of a class over the others, in summed scores */
#define TRIAL_MISSES 3u  /* after which a track that is not yet reported ends */

typedef struct {
  gboolean confident;  /* which detections take part */
  gboolean reported;   /* which tracks */
  gboolean widened;    /* whether boxes grow by the doubt about a track's place */
  float least_overlap; /* as intersection over union */
} Round;

static const Round rounds[] = {
    {TRUE, TRUE, FALSE, 0.2f}, {FALSE, TRUE, FALSE, 0.4f}, {TRUE, FALSE, FALSE, 0.2f},
    {TRUE, TRUE, TRUE, 0.2f},  {TRUE, FALSE, TRUE, 0.2f},
};

/* In floats, since another detector's boxes may hold any numbers. */
typedef struct {
  float centre[2], size[2];
} Box;

static Box box_of(HvRect rect) {
  float width = (float)MAX(rect.width, 1), height = (float)MAX(rect.height, 1);
  return (Box){{(float)rect.x + width / 2, (float)rect.y + height / 2}, {width, height}};
}

static Box predicted_box(const HvTrack *track) {
  Box box = box_of(track->box);
  for (int i = 0; i < 2; i++)
    box.centre[i] += track->axes[i].place - track->axes[i].seen;
  return box;
}

HvRect hv_track_predict(const HvTrack *track) {
  Box box = predicted_box(track);
  int corner[2];
  for (int i = 0; i < 2; i++)
    corner[i] = (int)lrintf(hv_clamp(box.centre[i] - box.size[i] / 2, -0x1p31f, 0x1p30f));
  return (HvRect){corner[0], corner[1], track->box.width, track->box.height};
}

static HvSpan span_of(Box box) {
  HvSpan span;
  for (int i = 0; i < 2; i++) {
    span.low[i] = box.centre[i] - box.size[i] / 2;
    span.high[i] = box.centre[i] + box.size[i] / 2;
  }
  return span;
}

static inline float area(Box box) {
  return box.size[0] * box.size[1];
}

static inline float intersection(Box a, Box b) {
  float result = 1;
  for (int i = 0; i < 2 && result > 0; i++)
    result *= hv_clamp((a.size[i] + b.size[i]) / 2 - fabsf(a.centre[i] - b.centre[i]), 0,
                       MIN(a.size[i], b.size[i]));
  return result;
}

static inline float overlap(Box a, Box b) {
  float common = intersection(a, b);
  return common > 0 ? common / (area(a) + area(b) - common) : 0;
}

/* How much of @box the region of motion that holds most of it holds. */
static float moving_part(const HvSighting *frame, Box box) {
  float most = 0;
  for (guint i = 0; i < frame->motion->len; i++)
    most = fmaxf(most, intersection(box, box_of(g_array_index(frame->motion, HvRect, i))));
  return most / area(box);
}

static float squared(float value) {
  return value * value;
}

static void advance(HvKalman *axis, float size) {
  axis->place += axis->speed;
  axis->place_variance += 2 * axis->covariance + axis->speed_variance + squared(PLACE_NOISE * size);
  axis->covariance += axis->speed_variance;
  axis->speed_variance += squared(SPEED_NOISE * size);
}

static void correct(HvKalman *axis, float place, float size) {
  float total = axis->place_variance + squared(PLACE_NOISE * size), error = place - axis->place;
  float gain = axis->place_variance / total, speed_gain = axis->covariance / total;
  axis->seen = axis->place += gain * error;
  axis->speed += speed_gain * error;
  axis->speed_variance = fmaxf(axis->speed_variance - speed_gain * axis->covariance, 0);
  axis->covariance *= 1 - gain;
  axis->place_variance *= 1 - gain;
}

/* No time passes for an object in plain sight where nothing moves. A hidden one moves on. */
static void predict(HvTrack *track, const HvSighting *frame) {
  Box box = predicted_box(track);
  float moving = moving_part(frame, box);
  track->object = -1;
  track->is_outside = frame->marks & HV_MOTION_PARTIAL && moving < 0.5f;
  if (frame->marks & HV_MOTION_WATCHED && track->misses == 0 && moving == 0)
    return;
  for (int i = 0; i < 2; i++)
    advance(&track->axes[i], box.size[i]);
}

/* A detector that gives no scores is believed. */
static float score_of(const HvObject *object) {
  return object->class.score > 0 ? MIN(object->class.score, 1) : 1;
}

static gboolean same_class(const HvClass *a, const HvClass *b) {
  return a->label == b->label && (a->label || a->index == b->index);
}

/* Whether @object is what the edge of a region has left of the track's. */
static gboolean is_piece(const HvTrack *track, const HvObject *object) {
  if (!track->is_outside || track->misses > 0 || !same_class(&track->class, &object->class))
    return FALSE;
  Box whole = predicted_box(track), piece = box_of(object->box);
  return intersection(whole, piece) >= 0.8f * area(piece) && area(piece) < 0.7f * area(whole);
}

/* A track as a round sees it. */
typedef struct {
  HvTrack *track;
  Box predicted, last;
  float margin[2];
} Candidate;

static Candidate candidate_of(HvTrack *track, const Round *round) {
  Candidate candidate = {track, predicted_box(track), box_of(track->box), {0, 0}};
  for (int i = 0; i < 2 && round->widened; i++) {
    candidate.margin[i] =
        fminf(4 * sqrtf(track->axes[i].place_variance), 2 * candidate.last.size[i]);
    candidate.predicted.size[i] += candidate.margin[i];
  }
  return candidate;
}

/* An object that does not touch this has no weight. */
static HvSpan reach_of(const Candidate *candidate) {
  HvSpan reach = span_of(candidate->predicted), last = span_of(candidate->last);
  for (int i = 0; i < 2; i++) {
    reach.low[i] = MIN(reach.low[i] - candidate->margin[i] / 2, last.low[i]);
    reach.high[i] = MAX(reach.high[i] + candidate->margin[i] / 2, last.high[i]);
  }
  return reach;
}

/* What it is worth to match them, or 0 if they cannot be. */
static float weigh(const Candidate *candidate, const HvObject *object, Box box,
                   const Round *round) {
  Box wide = box;
  for (int i = 0; i < 2; i++)
    wide.size[i] += candidate->margin[i];
  float likeness = overlap(candidate->predicted, wide);
  /* It may have stopped or turned since it was seen. */
  float unmoved = overlap(candidate->last, box) / 2;
  likeness = MAX(likeness, unmoved);
  if (likeness < round->least_overlap || is_piece(candidate->track, object))
    return 0;
  if (round->widened &&
      MAX(area(box), area(candidate->last)) > 3 * MIN(area(box), area(candidate->last)))
    return 0;
  float weight = likeness * (1 + score_of(object)) * (candidate->track->misses ? 0.8f : 1);
  if (same_class(&candidate->track->class, &object->class))
    return weight;
  return !round->widened && likeness >= SAME_OBJECT ? weight / 2 : 0;
}

static void match(HvTracker *tracker, const GArray *objects, const Round *round, gboolean *taken) {
  g_autofree Candidate *candidates = g_new(Candidate, tracker->tracks->len);
  g_autofree HvSpan *reaches = g_new(HvSpan, tracker->tracks->len);
  guint count = 0;
  for (guint t = 0; t < tracker->tracks->len; t++) {
    HvTrack *track = &g_array_index(tracker->tracks, HvTrack, t);
    if (!track->ended && track->object < 0 && (track->id != 0) == round->reported) {
      candidates[count] = candidate_of(track, round);
      reaches[count] = reach_of(&candidates[count]);
      count++;
    }
  }
  if (count == 0)
    return;

  g_autoptr(HvSieve) sieve = hv_sieve_new(reaches, count);
  g_autofree guint *near = g_new(guint, count);
  g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(HvEdge));
  g_autofree guint *first = g_new0(guint, objects->len + 1);
  for (guint o = 0; o < objects->len; first[++o] = edges->len) {
    const HvObject *object = &g_array_index(objects, HvObject, o);
    if (taken[o] || (score_of(object) >= tracker->threshold) != round->confident)
      continue;
    Box box = box_of(object->box);
    guint n_near = hv_sieve_find(sieve, span_of(box), near);
    g_assert(n_near <= count);
    for (guint i = 0; i < n_near; i++) {
      HvEdge edge = {near[i], weigh(&candidates[near[i]], object, box, round)};
      if (edge.weight > 0)
        g_array_append_val(edges, edge);
    }
  }
  if (edges->len == 0)
    return;

  g_autofree int *choice = g_new(int, objects->len);
  hv_assign((HvEdge *)edges->data, first, objects->len, count, choice);
  for (guint o = 0; o < objects->len; o++) {
    if ((guint)choice[o] < count) {
      candidates[choice[o]].track->object = (int)o;
      taken[o] = TRUE;
    }
  }
}

/* Has the frame's objects, and after them the tracks. */
static HvSieve *sieve_of_all(const GArray *objects, const GArray *tracks) {
  g_autofree HvSpan *spans = g_new(HvSpan, objects->len + tracks->len);
  for (guint o = 0; o < objects->len; o++)
    spans[o] = span_of(box_of(g_array_index(objects, HvObject, o).box));
  for (guint t = 0; t < tracks->len; t++)
    spans[objects->len + t] = span_of(predicted_box(&g_array_index(tracks, HvTrack, t)));
  return hv_sieve_new(spans, objects->len + tracks->len);
}

/* Whether @object has a track already, under another class or as a whole, by entry @index of that
 * sieve. */
static gboolean is_known(const HvTracker *tracker, const GArray *objects, const gboolean *taken,
                         const HvObject *object, guint index) {
  if (index >= objects->len) {
    const HvTrack *track = &g_array_index(tracker->tracks, HvTrack, index - objects->len);
    return track->object < 0 && !track->ended && is_piece(track, object);
  }
  const HvObject *other = &g_array_index(objects, HvObject, index);
  return taken[index] && !same_class(&other->class, &object->class) &&
         overlap(box_of(other->box), box_of(object->box)) >= SAME_OBJECT;
}

static void start_tracks(HvTracker *tracker, const HvSighting *frame, gboolean *taken) {
  const GArray *objects = frame->objects;
  g_autoptr(HvSieve) sieve = NULL;
  g_autofree guint *near = g_new(guint, objects->len + tracker->tracks->len);
  for (guint o = 0; o < objects->len; o++) {
    const HvObject *object = &g_array_index(objects, HvObject, o);
    if (taken[o] || score_of(object) < tracker->threshold)
      continue;
    Box box = box_of(object->box);
    sieve = sieve ?: sieve_of_all(objects, tracker->tracks);
    guint left = hv_sieve_find(sieve, span_of(box), near);
    while (left > 0 && !is_known(tracker, objects, taken, object, near[left - 1]))
      left--;
    if (left > 0)
      continue;
    taken[o] = TRUE;
    HvTrack track = {.first_seen = frame->time, .class = object->class, .object = (int)o};
    for (int i = 0; i < 2; i++)
      track.axes[i] = (HvKalman){.place = box.centre[i],
                                 .place_variance = squared(2 * PLACE_NOISE * box.size[i]),
                                 .speed_variance = squared(FIRST_SPEED * box.size[i])};
    g_array_append_val(tracker->tracks, track);
  }
}

static void hit(HvTracker *tracker, HvTrack *track, const HvSighting *frame) {
  const HvObject *object = &g_array_index(frame->objects, HvObject, track->object);
  Box box = box_of(object->box);
  for (int i = 0; i < 2; i++)
    correct(&track->axes[i], box.centre[i], box.size[i]);
  track->box = object->box;
  track->last_seen = frame->time;
  track->misses = 0;

  gboolean agrees = same_class(&track->class, &object->class);
  track->lead += agrees ? score_of(object) : -score_of(object);
  if (agrees || track->lead < 0)
    track->class = object->class;
  track->lead = fminf(fabsf(track->lead), MAX_LEAD);
  if (!track->id && ++track->hits >= tracker->min_hits)
    track->id = ++tracker->last_id;
}

static void miss(const HvTracker *tracker, HvTrack *track, const HvSighting *frame) {
  if (frame->skipped || track->is_outside)
    return;
  track->ended |=
      ++track->misses >= (track->id ? tracker->max_age : MIN(tracker->max_age, TRIAL_MISSES));
}

static int compare_staleness(gconstpointer a, gconstpointer b) {
  const HvTrack *first = a, *second = b;
  gint64 difference = first->ended != second->ended ? first->ended - second->ended
                      : first->misses != second->misses
                          ? (gint64)first->misses - second->misses
                          : (first->object < 0) - (second->object < 0);
  return (difference > 0) - (difference < 0);
}

void hv_tracker_step(HvTracker *tracker, const HvSighting *frame) {
  GArray *tracks = tracker->tracks;
  guint kept = 0;
  for (guint t = 0; t < tracks->len; t++) {
    HvTrack track = g_array_index(tracks, HvTrack, t);
    if (track.ended)
      continue;
    predict(&track, frame);
    track.ended = tracker->is_cut;
    g_array_index(tracks, HvTrack, kept++) = track;
  }
  g_array_set_size(tracks, kept);
  tracker->is_cut = FALSE;

  g_autofree gboolean *taken = g_new0(gboolean, frame->objects->len);
  for (guint r = 0; r < G_N_ELEMENTS(rounds) && frame->objects->len > 0; r++)
    match(tracker, frame->objects, &rounds[r], taken);
  start_tracks(tracker, frame, taken);
  for (guint t = 0; t < tracks->len; t++) {
    HvTrack *track = &g_array_index(tracks, HvTrack, t);
    if (track->object >= 0)
      hit(tracker, track, frame);
    else
      miss(tracker, track, frame);
  }

  if (tracks->len > HV_MAX_TRACKS)
    g_array_sort(tracks, compare_staleness);
  for (guint t = HV_MAX_TRACKS; t < tracks->len; t++)
    g_array_index(tracks, HvTrack, t).ended = TRUE;
}

void hv_tracker_cut(HvTracker *tracker) {
  tracker->is_cut = TRUE;
}

void hv_tracker_init(HvTracker *tracker) {
  *tracker = (HvTracker){.tracks = g_array_new(FALSE, FALSE, sizeof(HvTrack))};
}

void hv_tracker_clear(HvTracker *tracker) {
  g_clear_pointer(&tracker->tracks, g_array_unref);
}
