/* The caches of kernels and of compiled models, when things go wrong around them. Each test has a
 * cache folder of its own. */
#include <glib/gstdio.h>
#include <gst/gst.h>
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include "device/cache.h"
#include "inference/model-cache.h"

#define NOBODY 65534

static char *in_cache(const char *name) {
  return g_build_filename(g_get_user_cache_dir(), "gst-hipvision", name, NULL);
}

static gboolean exists(const char *name) {
  g_autofree char *path = in_cache(name);
  return g_file_test(path, G_FILE_TEST_EXISTS);
}

static guint count(const char *name) {
  g_autofree char *path = in_cache(name);
  g_autoptr(GPtrArray) paths = hv_cache_list(path);
  return paths->len;
}

static void set_mode(const char *name, int mode) {
  g_autofree char *path = in_cache(name);
  g_assert_no_errno(g_chmod(path, mode));
}

static void set_time(const char *name, time_t time) {
  g_autofree char *path = in_cache(name);
  g_assert_no_errno(g_utime(path, &(struct utimbuf){time, time}));
}

/* The file takes no room on the disk. */
static void make_sparse(const char *name, gint64 size) {
  g_autofree char *path = in_cache(name);
  g_assert_true(g_file_set_contents(path, "", 0, NULL));
  g_assert_no_errno(truncate(path, size));
}

static GBytes *make_code(int fill) {
  return g_bytes_new_take(g_strnfill(20000, (char)fill), 20000);
}

static void store_kernel(const char *key, int fill) {
  g_autoptr(GBytes) code = make_code(fill);
  hv_cache_store_kernel(key, code);
}

/* Whatever is found must be whole. */
static gboolean has_kernel(const char *key) {
  g_autoptr(GBytes) found = hv_cache_load_kernel(key);
  g_autoptr(GBytes) whole = found ? make_code(*(const char *)g_bytes_get_data(found, NULL)) : NULL;
  g_assert_true(!found || g_bytes_equal(found, whole));
  return found != NULL;
}

typedef enum { UNCACHED, COMPILED, REUSED } Outcome;

/* As a provider does: trusts the file that it finds, or else writes it in place. */
static Outcome load_model(const char *name) {
  g_autoptr(HvModelCache) cache = hv_model_cache_open(name);
  if (!cache)
    return UNCACHED;
  g_autofree char *path = g_build_filename(hv_model_cache_path(cache), "engine", NULL);
  g_autofree char *whole = g_strnfill(20000, 'e'), *found = NULL;
  if (g_file_get_contents(path, &found, NULL, NULL))
    g_assert_true(g_str_equal(found, whole));
  else if (!g_file_set_contents_full(path, whole, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL))
    return UNCACHED;
  hv_model_cache_seal(cache);
  return found ? REUSED : COMPILED;
}

static void use_both(void) {
  store_kernel("a", 'a');
  load_model("a");
}

static void assert_both_recover(void) {
  g_assert_cmpint(load_model("a"), ==, COMPILED);
  g_assert_cmpint(load_model("a"), ==, REUSED);
  store_kernel("a", 'a');
  g_assert_true(has_kernel("a"));
}

static int status_of(pid_t child) {
  int status;
  g_assert_cmpint(waitpid(child, &status, 0), ==, child);
  return status;
}

static void limit_files(rlim_t bytes, void (*on_excess)(int)) {
  signal(SIGXFSZ, on_excess);
  g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, bytes}));
}

static void die(G_GNUC_UNUSED int number) {
  raise(SIGKILL);
}

static void killed_in_mid_write(void) {
  for (int model = 0; model < 2; model++) {
    pid_t child = fork();
    if (child == 0) {
      limit_files(5000, die);
      model ? (void)load_model("a") : store_kernel("a", 'a');
      _exit(0);
    }
    g_assert_cmpint(WTERMSIG(status_of(child)), ==, SIGKILL);
  }
  g_assert_true(exists("models/a/engine"));
  g_assert_false(has_kernel("a"));
  assert_both_recover();
}

static void full_disk(void) {
  for (rlim_t room = 0; room <= 5000; room += 5000) {
    pid_t child = fork();
    if (child == 0) {
      limit_files(room, SIG_IGN);
      use_both();
      _exit(0);
    }
    g_assert_cmpint(status_of(child), ==, 0);
    g_assert_cmpuint(count("kernels") + count("models"), ==, 0);
  }
  assert_both_recover();
}

static void damaged_entries(void) {
  use_both();
  g_autofree char *kernel = in_cache("kernels/a"), *engine = in_cache("models/a/engine");
  const char *paths[] = {kernel, engine};
  for (int damage = 0; damage < 4; damage++) {
    for (guint i = 0; i < G_N_ELEMENTS(paths); i++) {
      g_autofree char *content = NULL;
      gsize size;
      g_assert_true(g_file_get_contents(paths[i], &content, &size, NULL));
      content[size / 2] ^= damage == 0;
      const gsize sizes[] = {size, size + 1, size - 1, 0};
      g_assert_true(g_file_set_contents(paths[i], content, (gssize)sizes[damage], NULL));
    }
    g_assert_false(has_kernel("a"));
    assert_both_recover();
  }
}

/* Modes bind root only once it has given up its capabilities. */
static void drop_capabilities(void) {
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct none[2] = {0};
  g_assert_no_errno((int)syscall(SYS_capset, &header, none));
}

static void read_only_disk(void) {
  const char *folders[] = {"kernels", "models", "models/a", ""};
  pid_t child = fork();
  if (child == 0) {
    drop_capabilities();
    use_both();
    for (guint i = 0; i < G_N_ELEMENTS(folders); i++)
      set_mode(folders[i], 0500);
    store_kernel("b", 'b');
    g_assert_true(has_kernel("a") && !has_kernel("b"));
    g_assert_true(load_model("a") == REUSED && load_model("b") == UNCACHED);
    for (guint i = 0; i < G_N_ELEMENTS(folders); i++)
      set_mode(folders[i], 0700);
    _exit(0);
  }
  g_assert_cmpint(status_of(child), ==, 0);
}

static void several_processes(void) {
  pid_t children[6];
  for (int i = 0; i < (int)G_N_ELEMENTS(children); i++) {
    children[i] = fork();
    if (children[i] == 0) {
      for (int round = 0; round < 30; round++) {
        g_autofree char *name = g_strdup_printf("%d", round);
        store_kernel(name, 'a' + i);
        g_assert_true(has_kernel(name));
        load_model(name);
      }
      _exit(0);
    }
  }
  for (guint i = 0; i < G_N_ELEMENTS(children); i++)
    g_assert_cmpint(status_of(children[i]), ==, 0);
  g_assert_cmpuint(count("kernels"), ==, 30);
}

static void a_model_has_one_writer_and_many_readers(void) {
  g_autoptr(HvModelCache) writer = hv_model_cache_open("a");
  g_assert_nonnull(writer);
  g_assert_null(hv_model_cache_open("a"));
  hv_model_cache_seal(writer);
  g_autoptr(HvModelCache) reader = hv_model_cache_open("a");
  g_assert_nonnull(reader);
}

static void kernels_are_bounded(void) {
  store_kernel("old", 'a');
  store_kernel("used", 'a');
  make_sparse("kernels/large", 256 << 20);
  set_time("kernels/used", 1);
  set_time("kernels/old", 2);
  set_time("kernels/large", 3);
  g_assert_true(has_kernel("used"));
  store_kernel("new", 'a');
  g_assert_true(has_kernel("used") && has_kernel("new"));
  g_assert_cmpuint(count("kernels"), ==, 2);
}

static void models_are_bounded(void) {
  g_autoptr(HvModelCache) open = hv_model_cache_open("open");
  hv_model_cache_seal(open);
  const char *names[] = {"models/open", "models/used", "models/large"};
  load_model("used");
  load_model("large");
  make_sparse("models/large/more", G_GINT64_CONSTANT(16) << 30);
  for (guint i = 0; i < G_N_ELEMENTS(names); i++)
    set_time(names[i], i);
  g_assert_cmpint(load_model("used"), ==, REUSED);
  load_model("new");
  g_assert_true(exists("models/open") && exists("models/used") && !exists("models/large"));

  for (int i = 0; i < 300; i++) {
    g_autofree char *name = g_strdup_printf("models/%d", i);
    make_sparse(name, 1);
    set_time(name, 10 + i);
  }
  set_time("models/open", 1000);
  load_model("last");
  g_assert_cmpuint(count("models"), ==, 256);
}

static void private_to_the_user(void) {
  umask(0);
  g_autofree char *top = in_cache("");
  g_assert_no_errno(g_mkdir_with_parents(top, 0777));
  use_both();
  const char *names[] = {"", "kernels", "kernels/a", "models", "models/a"};
  for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
    g_autofree char *path = in_cache(names[i]);
    GStatBuf status;
    g_assert_no_errno(g_stat(path, &status));
    g_assert_cmphex(status.st_mode & 077, ==, 0);
  }
  umask(022);
}

static void another_users_is_not_read(void) {
  use_both();
  g_autofree char *top = in_cache("");
  if (chown(top, NOBODY, NOBODY) != 0 || geteuid() == NOBODY) {
    g_test_skip("only root can make a folder for another user");
    return;
  }
  g_assert_false(has_kernel("a"));
  g_assert_cmpint(load_model("a"), ==, UNCACHED);
}

int main(int argc, char **argv) {
  g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
  gst_init(NULL, NULL);
  g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
#define ADD(test) g_test_add_func("/" #test, test)
  ADD(killed_in_mid_write);
  ADD(full_disk);
  ADD(damaged_entries);
  ADD(read_only_disk);
  ADD(several_processes);
  ADD(a_model_has_one_writer_and_many_readers);
  ADD(kernels_are_bounded);
  ADD(models_are_bounded);
  ADD(private_to_the_user);
  ADD(another_users_is_not_read);
  return g_test_run();
}
