#include "filters/profile.h"

#include "filters/keys.h"
#include "tests/unit/unit.h"

static struct error error;
static struct text yaml, json;

/* Reads $/p.yaml, without the default. The user's profiles are in $/profiles. Sets the three above. */
static int load(const char *profile)
{
    AUTO_FREE char *top = tree_expand("$"), *profiles = tree_expand("$/profiles");
    struct policy policy = {0};
    struct loader loader = {.policy = &policy, .home = "/home/user", .user_profiles = profiles};

    tree_file("p.yaml", profile);
    int result = loader_add(&loader, "p.yaml", top, &error);
    text_set(&yaml, "");
    text_set(&json, "");
    policy_print_yaml(&policy, &yaml);
    policy_print_json(&policy, true, &json);
    loader_free(&loader);
    policy_free(&policy);
    return result;
}

static void assert_loads(const char *profile)
{
    ck_assert_msg(load(profile) == 0, "%s", error.message);
}

static void assert_refused(const char *profile, const char *place, const char *cause)
{
    AUTO_FREE char *start = tree_expand(place);
    ck_assert_int_lt(load(profile), 0);
    ck_assert_msg(starts_with(error.message, start), "'%s' is not at %s", error.message, place);
    ASSERT_HAS(error.message, cause);
}

static const char hides_a[] = "{\"files\":{\"hide\":[\"a\"]}}", traces[] = "{\"process\":{\"ptrace\":true}}";

static const struct {
    const char *profile, *json;
} spellings[] = {
    {"", "{}"},
    {"# nothing\n---\n", "{}"},
    {"files:\nenv: {pass: [], set: ~}\nextends:\nlimits: {}\n", "{}"},
    {"files:\n  hide: a\n", hides_a},
    {"files:\n  hide: [a]\n", hides_a},
    {"files:\n  hide:\n  - 'a' # why\n  -\n", hides_a},
    {"{\"files\": {\"hide\": [\"\\u0061\"]}}", hides_a},
    {"\xef\xbb\xbf---\r\nfiles:\r\n  hide: !!str a\r\n...\r\n", hides_a},
    {"files:\n  hide: >-\n    a\n---\n", hides_a},
    {"files: {guard: &x [a], hide: *x}", "{\"files\":{\"hide\":[\"a\"],\"guard\":[\"a\"]}}"},
    {"process: {ptrace: true}", traces},
    {"process: {ptrace: Yes}", traces},
    {"process: {ptrace: 'on'}", traces},
    {"files: {read: [~/a, b, '/c:/d/../e/']}", "{\"files\":{\"read\":[\"/home/user/a\",\"$/b\",\"/c:/e\"]}}"},
    {"env: {set: {A: 010, B: no, C: }}", "{\"env\":{\"set\":{\"A\": \"010\",\"B\": \"no\",\"C\": \"\"}}}"},
};

TEST_EACH(each_spelling_gives_its_policy, spellings)
{
    assert_loads(row->profile);
    ASSERT_EXPANDED(json.data, row->json);
}

static const struct {
    const char *profile;
    int line;
    const char *cause;
} mistakes[] = {
    {"- a\n", 1, "must be 'key: value'"},
    {"\nfile:\n  hide: a\n", 2, "unknown key 'file'"},
    {"files:\n  hid: a\n", 2, "unknown key 'files.hid'"},
    {"files:\nhide: a\n", 2, "belongs under 'files:'"},
    {"files:\n  hide: a\n  hide: b\n", 3, "duplicate key 'hide', first on line 2"},
    {"env:\n  set:\n    A: b\n    A: c\n", 4, "duplicate key 'A'"},
    {"files:\n  [a]: b\n", 2, "not a plain name"},
    {"files:\n\thide: a\n", 2, "not tabs"},
    {"files:\n  hide: *.pem\n", 2, "starts with *"},
    {"files:\n  hide: *pem\n", 2, "starts with *"},
    {"files:\n  hide: !a\n", 2, "starts with !"},
    {"files:\n  hide: a, b\n", 2, "read as one value"},
    {"files:\n  hide:\n    - a\n      - b\n", 3, "read as one value"},
    {"files:\n  hide: [a,\n\n  b\n", 2, "flow sequence"},
    {"files:\n  hide: 'a\n\n", 2, "quoted scalar"},
    {"files:\n  hide:\n    - [a]\n", 3, "plain values"},
    {"files:\n  read: [~]\n", 2, "means nothing"},
    {"files:\n  hide: ''\n", 2, "empty"},
    {"files:\n  hide: \"a\\0b\"\n", 2, "NUL"},
    {"files:\n  hide: |\n    a\n", 2, "line break"},
    {"files:\n  hide: \xe2\x80\x9cx\xe2\x80\x9d\n", 2, "typographic"},
    {"files:\n\n  hide: \xff\n", 3, "UTF-8"},
    {"files:\n  guard:\n    - a\n    - ../b\n", 4, "bad pattern"},
    {"files:\n  read: a:/\n", 2, "nothing can be shown at /"},
    {"files:\n  read: a:b\n", 2, "absolute path"},
    {"network:\n  allow: 192.0.2.1:0\n", 2, "bad port"},
    {"network:\n  listen: 0.0.0.0\n", 2, "ADDRESS:PORT"},
    {"env:\n  pass: A=b\n", 2, "not a variable's name"},
    {"env:\n  set:\n    A: [b]\n", 3, "plain text"},
    {"audit:\n  level: loud\n", 2, "not a level"},
    {"audit:\n  level: [files]\n", 2, "one value"},
    {"process:\n  ptrace: maybe\n", 2, "neither true nor false"},
    {"files:\n---\nenv:\n", 3, "one document"},
    {"\nextends: absent\n", 2, "no profile is named 'absent'"},
    {"\nextends: ./absent\n", 2, "cannot read profile"},
    {"\nextends: ./\n", 2, "not a file"},
    {"\nextends: p.yaml\n", 2, "extends itself"},
    {"\nfiles: &a {hide: *a}\n", 2, "no anchor"},
};

TEST_EACH(a_mistake_is_refused_with_its_line_and_cause, mistakes)
{
    AUTO_FREE char *place = format_string("$/p.yaml:%d: ", row->line);
    assert_refused(row->profile, place, row->cause);
}

TEST(bases_come_first_once_and_with_their_own_directory)
{
    tree_file("profiles/one.yml", "extends: ../other/shared.json\naudit: {level: files}\nenv: {set: {A: base}}\n");
    tree_file("other/shared.json", "{\"env\": {\"pass\": \"B\"}}");
    tree_file("other/two.yaml", "extends: shared.json\nfiles: {read: data}\n");
    assert_loads("audit: {level: denials}\nenv: {set: {A: own}}\nextends: [one, other/two.yaml]\n");
    ASSERT_EXPANDED(json.data, "{\"files\":{\"read\":[\"$/other/data\"]},\"env\":{\"pass\":[\"B\"],\"set\":{\"A\": "
                               "\"own\"}},\"audit\":{\"level\":\"denials\"}}");
}

TEST(a_users_profile_may_extend_its_built_in_namesake)
{
    tree_file("profiles/default.yaml", "extends: default\nfiles: {hide: mine}\n");
    assert_loads("extends: default");
    ASSERT_HAS(json.data, "\".env.*\",\"mine\"]");
}

TEST(a_name_with_two_files_is_refused)
{
    tree_file("profiles/a.yaml", "");
    tree_file("profiles/a.json", "");
    assert_refused("extends: a", "$/p.yaml:1: ", "could mean");
}

TEST(a_cycle_is_found_through_a_link)
{
    tree_file("a.yaml", "\n\nextends: link.yaml\n");
    tree_link("link.yaml", "p.yaml");
    assert_refused("extends: a.yaml", "$/a.yaml:3: ", "extends itself");
}

TEST(a_fifo_is_refused_without_waiting)
{
    ck_assert_int_eq(mkfifo("fifo.yaml", 0600), 0);
    assert_refused("extends: fifo.yaml", "$/p.yaml:1: ", "not a file");
}

TEST(a_profile_may_be_one_mebibyte_and_no_more)
{
    AUTO_FREE char *largest = format_string("#%*s", (1 << 20) - 1, ""), *larger = format_string("%s\n", largest);
    assert_loads(largest);
    assert_refused(larger, "$/p.yaml:1: ", "larger than 1 MiB");
}

static const struct {
    int depth;
    const char *cause;
} nestings[] = {{32, "must be 'key: value'"}, {33, "more than 32 levels"}, {100000, "more than 32 levels"}};

TEST_EACH(nesting_stops_at_32_levels, nestings)
{
    AUTO_TEXT struct text profile = {0};
    for (int i = 0; i < 2 * row->depth; i++)
        text_add(&profile, i < row->depth ? "[" : "]");
    assert_refused(text_string(&profile), "$/p.yaml:1: ", row->cause);
}

TEST(extends_stops_at_32_levels)
{
    for (int level = 1; level <= 32; level++) {
        AUTO_FREE char *name = format_string("%d.yaml", level), *text = format_string("extends: %d.yaml", level + 1);
        tree_file(name, level < 32 ? text : "files: {hide: a}");
    }
    assert_loads("extends: 2.yaml");
    ck_assert_str_eq(json.data, hides_a);
    assert_refused("extends: 1.yaml", "$/31.yaml:1: ", "more than 32 levels");
}

TEST(an_alias_bomb_is_refused_where_it_passes_the_limit)
{
    AUTO_TEXT struct text profile = {0};
    text_add(&profile, "k1: &a1 [x]\n");
    for (int line = 2; line <= 80; line++)
        text_format(&profile, "k%d: &a%d [*a%d, *a%d]\n", line, line, line - 1, line - 1);
    assert_refused(profile.data, "$/p.yaml:20: ", "aliases expand");
}

static const char *const printable[] = {
    "",
    "extends: default",
    "files: {read: ['~/a b', 'c:/d'], write: /e, hide: ['*.pem', '#a', 'null', '\\!b'], unguard: 'c: d'}",
    "network: {allow: ['udp://[::1]:53', 192.0.2.0/24], sockets: ['@bus', socket], listen: '0.0.0.0:80'}",
    "extends: default\naudit: {level: files}\nprocess: {ptrace: no}",
    "env: {set: {A: \"\\\"\\\\\\n\\t\\e\\x7f\\x85\\u2028\\u00e9\\U0001f600 # \", B: '', 'null': '~'}}",
    "env: {set: {A: \"\\ufeff\"}}",
    "env: {set: {A: \"\\ufffe\\uffff\"}}",
};

TEST_EACH(a_printed_policy_reads_back_the_same, printable)
{
    assert_loads(*row);
    AUTO_FREE char *as_yaml = text_take(&yaml), *as_json = text_take(&json);
    assert_loads(as_yaml);
    ck_assert_str_eq(json.data, as_json);
    assert_loads(as_json);
    ck_assert_str_eq(json.data, as_json);
}

TEST(printed_yaml_says_where_each_rule_came_from)
{
    assert_loads("files:\n  hide:\n    - a\n\n    - b\n");
    ASSERT_EXPANDED(yaml.data, "files:\n  hide:\n    - \"a\"  # $/p.yaml:3\n    - \"b\"  # $/p.yaml:5\n");
}

TEST(values_of_variables_can_be_left_out)
{
    struct policy policy = {0};
    ck_assert_int_eq(policy_add(&policy, KEY_ENV_SET, "TOKEN", "hunter2", &(struct source){"--env"}, &error), 0);
    policy_print_json(&policy, false, &json);
    ck_assert(strstr(json.data, "TOKEN") && !strstr(json.data, "hunter2"));
    policy_free(&policy);
}
