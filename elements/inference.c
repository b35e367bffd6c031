/* hipinference: runs a model on the tensor where it lies. The streaming thread hands requests to
 * the shared session, and a task on the source pad pushes the results in order. */
#include "elements.h"

#include "base/element.h"
#include "inference/ports.h"
#include "inference/wish.h"
#include "pipeline.h"
#include "results/classes.h"
#include "results/marks.h"

#define GPU_BATCH 32
#define LEAST_DEPTH 4
#define MOST_INPUT_BYTES (256 << 20) /* under way, where the number of rows varies */
#define LOAD_POLL_US (50 * G_TIME_SPAN_MILLISECOND)
#define POLLS_PER_PROGRESS 10

typedef struct {
  HvElement parent;
  HvLane *lane;
  GMutex lock; /* for other threads' reads of the spec's model, the client and its past */
  HvPlanSpec spec;
  HvClient *client;
  guint64 past_rows, past_batches; /* of earlier clients since the start */
  const HvPlan *plan;
  HvTensorLink in;
  int payload_output;
  HvPort *outputs;
  HvRanking ranking;
  guint most_requests; /* that fit MOST_INPUT_BYTES */
  GPtrArray *pools;    /* for each output */
} GstHipInference;

HV_DEFINE_ELEMENT(GstHipInference, gst_hip_inference, hipinference, HvElementClass,
                  hv_element_get_type())

#define SELF(element) ((GstHipInference *)(element))

static HvModel *get_model(GstHipInference *self) {
  G_MUTEX_AUTO_LOCK(&self->lock, locker);
  return self->spec.model ? hv_model_ref(self->spec.model) : NULL;
}

/* What the model takes; and then anything, so that a mismatch gets here and is refused by name. */
static GstCaps *sink_caps(HvElement *element, GstCaps *downstream) {
  g_autoptr(HvModel) model = get_model(SELF(element));
  g_autoptr(GstCaps) frames = hv_frame_caps_for(downstream, FALSE);
  GstCaps *anything = hv_caps_either_way(downstream, gst_caps_ref(frames),
                                         gst_caps_new_empty_simple(HV_TENSOR_CAPS), FALSE);
  if (!model)
    return anything;
  g_autoptr(GstCaps) rider = gst_caps_truncate(hv_model_input_caps(model, TRUE));
  GstCaps *laden = gst_caps_copy(frames);
  hv_caps_add_tensor(laden, HV_ID_INPUT, rider);
  return gst_caps_merge(
      hv_caps_either_way(downstream, laden, hv_model_input_caps(model, FALSE), FALSE), anything);
}

static gboolean custom_query(HvElement *element, GstQuery *query) {
  g_autoptr(HvModel) model = get_model(SELF(element));
  if (model)
    hv_wishes_add(query, model, SELF(element)->lane, element->sinkpad);
  return FALSE;
}

static void post_progress(GstHipInference *self, GstProgressType type, const char *words) {
  g_autofree char *name = g_filename_display_basename(self->spec.model->path);
  g_autofree char *text = g_strconcat(words, " ", name, NULL);
  gst_element_post_message(GST_ELEMENT(self),
                           gst_message_new_progress(GST_OBJECT(self), type, "load", text));
}

/* Says nothing of a load that is over in half a second. */
static const HvPlan *wait_for_model(GstHipInference *self, GError **error) {
  const HvPlan *plan;
  guint polls = 0;
  while (!(plan = hv_client_wait(self->client, LOAD_POLL_US, error)) && !*error &&
         !hv_lane_is_interrupted(self->lane)) {
    if (++polls % POLLS_PER_PROGRESS == 0)
      post_progress(
          self, polls == POLLS_PER_PROGRESS ? GST_PROGRESS_TYPE_START : GST_PROGRESS_TYPE_CONTINUE,
          "Loading");
  }
  if (polls >= POLLS_PER_PROGRESS)
    post_progress(self,
                  plan     ? GST_PROGRESS_TYPE_COMPLETE
                  : *error ? GST_PROGRESS_TYPE_ERROR
                           : GST_PROGRESS_TYPE_CANCELED,
                  plan ? "Loaded" : "Did not load");
  return plan;
}

static void set_client(GstHipInference *self, HvClient *client) {
  g_mutex_lock(&self->lock);
  HvClient *old = self->client;
  HvClientStats stats = old ? hv_client_stats(old) : (HvClientStats){0};
  self->past_rows += stats.rows;
  self->past_batches += stats.batches;
  self->client = client;
  g_mutex_unlock(&self->lock);
  g_clear_pointer(&old, hv_client_free);
}

static gboolean join_session(GstHipInference *self, GError **error) {
  HvPlanSpec *spec = &self->spec;
  if (!hv_plan_spec_fit(spec, &self->in.port.shape, error))
    return FALSE;
  if (!self->client || !hv_client_has_spec(self->client, spec)) {
    guint most;
    g_object_get(self, "max-batch", &most, NULL);
    most = most ?: MIN(spec->fixed_size, HV_MAX_BATCH) ?: spec->device ? GPU_BATCH : 1;
    set_client(self, hv_client_new(spec, most, hv_lane_complete, self->lane));
  }
  return (self->plan = wait_for_model(self, error)) != NULL;
}

static gboolean is_live(HvElement *element) {
  g_autoptr(GstQuery) query = gst_query_new_latency();
  gboolean live = FALSE;
  if (gst_pad_peer_query(element->sinkpad, query))
    gst_query_parse_latency(query, &live, NULL, NULL);
  return live;
}

static GstCaps *configure(HvElement *element, GstCaps *caps, G_GNUC_UNUSED GstCaps *downstream,
                          GError **error) {
  GstHipInference *self = SELF(element);
  const HvModel *model = self->spec.model;
  g_autofree char *output = NULL;
  g_object_get(self, "output", &output, NULL);
  if (!hv_element_link_tensor(element, caps, &self->in, error))
    return NULL;
  gboolean on_frame = self->in.on_frame;
  if (((!on_frame || output) &&
       (self->payload_output = hv_model_find_output(model, output, error)) < 0) ||
      !join_session(self, error))
    return NULL;

  hv_lane_set_live(self->lane, is_live(element));
  /* A frame waits for the batch that is running, and then for its own. */
  hv_element_set_latency(element, 2 * self->plan->run_time);
  element->held = LEAST_DEPTH;
  self->most_requests = G_MAXUINT;
  gint64 rows = hv_plan_spec_count_rows(&self->spec, &self->in.port.shape);
  for (guint i = 0; i < model->n_outputs; i++)
    self->outputs[i] = hv_model_output_port(model, self->plan, i, rows, on_frame);
  gboolean singled = !on_frame || output;
  guint first = singled ? self->payload_output : 0, count = singled ? 1 : model->n_outputs;
  g_auto(HvWishes) wishes;
  hv_wishes_collect(&wishes, element->srcpad);
  self->ranking = self->spec.device
                      ? hv_wishes_ranking(&wishes, model, self->plan, self->outputs, first, count)
                      : (HvRanking){0};
  const HvPort *chosen = self->outputs + first;
  g_autoptr(GstCaps) result =
      hv_caps_replace_tensor(caps, self->in.port.id, hv_model_output_group(model, self->outputs),
                             on_frame ? self->outputs : chosen, model->n_outputs);
  /* The tensor that was added last is the one that the next element reads by default. */
  return on_frame && count < model->n_outputs
             ? hv_caps_replace_tensor(result, chosen->id, g_quark_to_string(chosen->id), chosen, 1)
             : g_steal_pointer(&result);
}

static HvRequest *make_request(GstHipInference *self, const HvTensor *tensor, GError **error) {
  HvModel *model = self->spec.model;
  gint64 rows = hv_plan_spec_count_rows(&self->spec, &tensor->shape);
  if (rows > G_MAXINT) {
    hv_fail(error, HV_ERROR_FORMAT, "The tensor %s has more than 2^31 rows",
            hv_shape_text(&tensor->shape).text);
    return NULL;
  }
  HvRequest *request = hv_request_new(tensor->data, rows, model->n_outputs);
  request->ranking = self->ranking;
  for (guint i = 0; i < model->n_outputs; i++) {
    if (!self->in.on_frame && (int)i != self->payload_output)
      continue;
    HvShape shape = hv_port_shape_for(&self->outputs[i], &self->plan->outputs[i].row, rows);
    if (!hv_shape_check_size(&shape, error)) {
      hv_request_unref(request);
      return NULL;
    }
    HvOrigin origin = {.rows = tensor->origin.rows, .model = model, .output = &model->outputs[i]};
    request->outputs[i] = hv_tensor_new_data(self->pools->pdata[i], &shape, &origin);
  }
  return request;
}

/* Takes @object and @request. */
static GstFlowReturn enqueue(GstHipInference *self, gpointer object, HvRequest *request) {
  gboolean queued;
  guint depth = MIN(MAX(hv_client_share(self->client), LEAST_DEPTH), self->most_requests);
  GstFlowReturn flow = hv_lane_put(
      self->lane, (HvLaneItem){object, request ? hv_request_ref(request) : NULL}, depth, &queued);
  if (queued && request)
    hv_client_submit(self->client, request);
  g_clear_pointer(&request, hv_request_unref);
  return flow;
}

/* A frame goes on with a mark, unless the rows are objects that another model found on it. A
 * payload has nothing to go on, and leaves a gap. */
static GstFlowReturn skip(GstHipInference *self, GstBuffer *buffer, const HvRow *first) {
  if (self->in.on_frame) {
    gboolean marks = !first || !first->is_object;
    buffer = hv_tensor_remove(buffer, self->in.port.id);
    if (marks)
      hv_mark_skipped(buffer);
    return enqueue(self, buffer, NULL);
  }
  GstEvent *gap = hv_tensor_leave_gap(buffer);
  return gap ? enqueue(self, gap, NULL) : GST_FLOW_OK;
}

static GstFlowReturn process(HvElement *element, GstBuffer *buffer, GError **error) {
  GstHipInference *self = SELF(element);
  HvTensor tensor;
  if (!hv_tensor_peek(&self->in, buffer, &tensor, error))
    return hv_element_refuse(buffer);
  if (!tensor.data && !hv_is_skipped(buffer)) {
    if (self->in.port.shape.dims[0] == HV_DIM_FREE) /* a frame with no region has no row */
      return enqueue(self, buffer, NULL);
    hv_fail(error, HV_ERROR_FORMAT,
            "The frames carry no tensor. Put hiptensorconvert before hipinference");
    return hv_element_refuse(buffer);
  }
  if (!tensor.data || !hv_lane_admit(self->lane, tensor.origin.admitted_by == self->lane))
    return skip(self, buffer, hv_tensor_row(&tensor, 0));
  /* However few its rows, a tensor holds memory for the most that there have been. */
  gsize room;
  if (self->in.port.shape.dims[0] == HV_DIM_FREE && gst_buffer_get_sizes(tensor.data, NULL, &room))
    self->most_requests = MAX(MOST_INPUT_BYTES / room, 2);

  HvRequest *request = make_request(self, &tensor, error);
  if (!request)
    return hv_element_refuse(buffer);
  return enqueue(self, self->in.on_frame ? hv_tensor_remove(buffer, self->in.port.id) : buffer,
                 request);
}

static GstFlowReturn push_item(GstHipInference *self, HvLaneItem item, GError **error) {
  if (GST_IS_EVENT(item.object)) {
    gst_pad_push_event(self->parent.srcpad, GST_EVENT(item.object));
    return gst_pad_get_last_flow_return(self->parent.srcpad);
  }
  GstBuffer *buffer = GST_BUFFER(item.object);
  for (guint i = 0; item.request && i < item.request->n_outputs; i++) {
    if (item.request->outputs[i])
      buffer = hv_tensor_attach(self->in.on_frame, buffer, &self->outputs[i],
                                g_steal_pointer(&item.request->outputs[i]));
  }
  g_clear_pointer(&item.request, hv_request_unref);
  return hv_element_push(&self->parent, buffer, error);
}

static void push_next(gpointer data) {
  GstHipInference *self = data;
  HvLaneItem item;
  GError *error = NULL;
  /* The end of a flush may have restarted the task just as the pad was shut. */
  gboolean taken =
      gst_pad_is_active(self->parent.srcpad) && hv_lane_take(self->lane, &item, &error);
  GstFlowReturn flow = taken   ? push_item(self, item, &error)
                       : error ? GST_FLOW_ERROR
                               : GST_FLOW_FLUSHING;
  if (error)
    hv_element_post_error(GST_ELEMENT(self), error);
  if (!taken || flow == GST_FLOW_ERROR)
    gst_pad_pause_task(self->parent.srcpad);
  hv_lane_pushed(self->lane, flow);
}

static gboolean event(HvElement *element, GstEvent *event) {
  GstHipInference *self = SELF(element);
  if (hv_lane_is_empty(self->lane))
    return FALSE;
  enqueue(self, event, NULL);
  return TRUE;
}

static GstFlowReturn drain(HvElement *element, G_GNUC_UNUSED GError **error) {
  return hv_lane_drain(SELF(element)->lane);
}

static void interrupt(HvElement *element) {
  hv_lane_interrupt(SELF(element)->lane);
  gst_pad_stop_task(element->srcpad);
}

static void reset(HvElement *element) {
  GstHipInference *self = SELF(element);
  if (self->client)
    hv_client_flush(self->client);
  hv_lane_reset(self->lane, element->srcpad);
  gst_pad_start_task(element->srcpad, push_next, self, NULL);
}

/* Only once the pad is shut does a push return that a probe is blocking. */
static gboolean activate(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstPadMode mode,
                         gboolean active) {
  if (mode == GST_PAD_MODE_PUSH)
    (active ? reset : interrupt)(HV_ELEMENT(parent));
  return mode == GST_PAD_MODE_PUSH;
}

static gboolean choose_provider(GstHipInference *self, GError **error) {
  HvDevice *device = self->parent.device;
  HvPlanSpec *spec = &self->spec;
  HvProvider asked;
  g_object_get(self, "provider", &asked, NULL);
  spec->provider = asked;
  if (!(spec->ort = hv_ort_open(error)) ||
      !hv_ort_choose_provider(spec->ort, device, &spec->provider, error))
    return FALSE;
  spec->device = spec->provider == HV_PROVIDER_CPU ? NULL : device;
  if (asked == HV_PROVIDER_AUTO && device && !spec->device)
    hv_announce(GST_ELEMENT(self), GST_MESSAGE_WARNING,
                "the model runs on the CPU, as ONNX Runtime %s has no provider for %s. %s",
                spec->ort->version, device->name, hv_ort_advice(device));
  else if (asked == HV_PROVIDER_AUTO)
    hv_announce(GST_ELEMENT(self), GST_MESSAGE_INFO, "the model runs on the %s provider",
                hv_provider_name(spec->provider));
  return TRUE;
}

static gboolean start(HvElement *element, GError **error) {
  GstHipInference *self = SELF(element);
  g_autofree char *path = NULL;
  g_object_get(self, "model", &path, NULL);
  if (!path || !*path)
    return hv_fail(error, HV_ERROR_SETTINGS, "Set model to the path of an ONNX file");
  g_autoptr(HvModel) model = hv_model_load(path, error);
  if (!model || !choose_provider(self, error))
    return FALSE;
  self->outputs = g_new0(HvPort, model->n_outputs);
  self->pools = g_ptr_array_new_with_free_func(gst_object_unref);
  while (self->pools->len < model->n_outputs)
    g_ptr_array_add(self->pools, hv_pool_new_for(self, element->device, 1));
  hv_lane_clear_stats(self->lane);
  gst_pad_set_activatemode_function(element->srcpad, activate);
  g_mutex_lock(&self->lock);
  self->past_rows = self->past_batches = 0;
  self->spec.model = g_steal_pointer(&model);
  g_mutex_unlock(&self->lock);
  /* For an upstream that is running already, and has not seen this model's wishes. */
  gst_pad_push_event(element->sinkpad, gst_event_new_reconfigure());
  return TRUE;
}

static void stop(HvElement *element) {
  GstHipInference *self = SELF(element);
  interrupt(element);
  set_client(self, NULL);
  hv_lane_reset(self->lane, NULL);
  g_clear_pointer(&self->outputs, g_free);
  g_clear_pointer(&self->pools, g_ptr_array_unref);
  G_MUTEX_AUTO_LOCK(&self->lock, locker);
  g_clear_pointer(&self->spec.model, hv_model_unref);
}

static GstStructure *make_stats(GstHipInference *self) {
  HvLaneStats lane = hv_lane_stats(self->lane);
  G_MUTEX_AUTO_LOCK(&self->lock, locker);
  HvClientStats own = self->client ? hv_client_stats(self->client) : (HvClientStats){0};
  return gst_structure_new(
      "hipinference-stats", "rows", G_TYPE_UINT64, self->past_rows + own.rows, "batches",
      G_TYPE_UINT64, self->past_batches + own.batches, "skipped", G_TYPE_UINT64, lane.skipped,
      "overloaded", G_TYPE_UINT64, lane.overloaded, "latency", G_TYPE_UINT64, lane.latency,
      "max-latency", G_TYPE_UINT64, lane.max_latency, "session-rows", G_TYPE_UINT64,
      own.session_rows, "session-batches", G_TYPE_UINT64, own.session_batches, "session-users",
      G_TYPE_UINT, own.clients, "session-largest-batch", G_TYPE_UINT, own.largest_batch, NULL);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
  if (g_str_equal(spec->name, "stats"))
    g_value_take_boxed(value, make_stats(SELF(object)));
  else
    G_OBJECT_CLASS(gst_hip_inference_parent_class)->get_property(object, id, value, spec);
}

static void finalize(GObject *object) {
  hv_lane_unref(SELF(object)->lane);
  g_mutex_clear(&SELF(object)->lock);
  G_OBJECT_CLASS(gst_hip_inference_parent_class)->finalize(object);
}

static void gst_hip_inference_class_init(HvElementClass *klass) {
  klass->sink_caps = sink_caps;
  klass->configure = configure;
  klass->process = process;
  klass->start = start;
  klass->stop = stop;
  klass->drain = drain;
  klass->interrupt = interrupt;
  klass->reset = reset;
  klass->event = event;
  klass->custom_query = custom_query;
  hv_element_class_describe(
      klass, "HIP inference", "Filter/Analyzer/Video/Tensor",
      "Runs an ONNX model, in batches shared with the process's other cameras", TRUE);
  hv_element_class_choose_tensor(klass);
  hv_properties_install(
      klass,
      g_param_spec_string("model", "Model", "The path of an ONNX file", NULL, HV_PARAM_READY),
      g_param_spec_enum("provider", "Provider",
                        "What runs the model; auto takes the GPU's if ONNX Runtime has it",
                        hv_provider_get_type(), HV_PROVIDER_AUTO, HV_PARAM_READY),
      g_param_spec_uint("max-batch", "Maximum batch",
                        "The most rows in one run; 0 is 32 on a GPU and 1 on the CPU", 0,
                        HV_MAX_BATCH, 0, HV_PARAM_READY),
      g_param_spec_uint("interval", "Interval",
                        "Run the model on one frame in this many; 0 is as 1", 0, G_MAXINT, 1,
                        HV_PARAM_PLAYING),
      g_param_spec_string(
          "output", "Output",
          "Of several outputs, the payload, or the one that is read next on the frame", NULL,
          HV_PARAM_PLAYING),
      g_param_spec_boxed("stats", "Statistics", "Rows, batches, skipped frames and latency",
                         GST_TYPE_STRUCTURE, HV_PARAM_READ_ONLY),
      NULL);
  G_OBJECT_CLASS(klass)->get_property = get_property;
  G_OBJECT_CLASS(klass)->finalize = finalize;
}

/* At once, since it is hiptensorconvert that asks the lane, perhaps a queue ahead. */
static void read_interval(GstHipInference *self) {
  guint interval;
  g_object_get(self, "interval", &interval, NULL);
  hv_lane_set_interval(self->lane, interval);
}

static void gst_hip_inference_init(GstHipInference *self) {
  g_mutex_init(&self->lock);
  self->lane = hv_lane_new();
  g_signal_connect(self, "notify::interval", G_CALLBACK(read_interval), NULL);
}
