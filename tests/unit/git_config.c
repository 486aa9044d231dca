#include "sysemu/git/config.h"
#include "tests/unit/unit.h"

static bool parse(struct git_config *config, const char *bytes, size_t length)
{
    AUTO_TEXT struct text file = {0};
    text_append(&file, bytes, length);
    return git_config_parse(config, &file);
}

/* What `git config -f FILE --list` prints, with "|" after each entry, and a bare name as true. */
static const struct {
    const char *file, *listed;
} readings[] = {
    {"", ""},
    {"[Core]\n\tBare = False\n", "core.bare=False|"},
    {"[a]b=1\nb=2", "a.b=1|a.b=2|"},
    {"[a]\nb\nc =\n", "a.b=true|a.c=|"},
    {"# one\n[a] ; two\nb = c # three\n", "a.b=c|"},
    {"[a]\nb = \" c ; d # \"\n", "a.b= c ; d # |"},
    {"[a]\nb =   c   d   \n", "a.b=c   d|"},
    {"[a]\nb = c\"d e\"f\n", "a.b=cd ef|"},
    {"[a]\nb = \"\" c\n", "a.b=c|"},
    {"[a]\nb = c \"\"\n", "a.b=c |"},
    {"[a]\nb = \\n\\t\\b\\\\\\\"\n", "a.b=\n\t\b\\\"|"},
    {"[a]\nb = c\\\n[d]\ne = f\n", "a.b=c[d]|a.e=f|"},
    {"[a]\nb = c # \\\nd = e\n", "a.b=c|a.d=e|"},
    {"[a]\nb = c\\\\\nd = e\n", "a.b=c\\|a.d=e|"},
    {"[a]\r\nb = c\\\r\nd\r\n", "a.b=cd|"},
    {"\xef\xbb\xbf[a]\nb = c\n", "a.b=c|"},
    {"[A \"B.c ]\"]\nd-1 = e\n", "a.B.c ].d-1=e|"},
    {"[a \"\\\"\\\\\\t\"]\nb = c\n", "a.\"\\t.b=c|"},
    {"[a \"\"]\nb = c\n", "a..b=c|"},
    {"[A.B.C]\nd = e\n", "a.b.c.d=e|"},
    {"[a][b] c = d\n", "b.c=d|"},
};

TEST_EACH(values_are_what_git_reads, readings)
{
    AUTO_CONFIG struct git_config config = {0};
    AUTO_TEXT struct text listed = {0};

    ck_assert(parse(&config, row->file, strlen(row->file)));
    FOR_EACH(entry, config.entries, config.count)
        text_format(&listed, "%s%s%s.%s=%s|", entry->section, entry->subsection ? "." : "",
                    entry->subsection ? entry->subsection : "", entry->name, entry->value);
    ck_assert_str_eq(text_string(&listed), row->listed);
}

static const char *const rejects[] = {
    "[a",    "[]",          "[a b]",        "[a \"b]",  "[a \"b\" ]", "[a \"b\nc\"]",      "[a \"b\\",
    "[a_b]", "[a]\n1b = c", "[a]\nb_c = d", "[a]\nb c", "[a]\nb ; c", "[a]\nb = \"c\nd\"", "[a]\nb = \\q",
};

TEST_EACH(what_git_rejects_is_rejected, rejects)
{
    AUTO_CONFIG struct git_config config = {0};
    ck_assert(!parse(&config, *row, strlen(*row)));
}

TEST(bytes_that_git_might_read_another_way_are_rejected)
{
    static const char with_nul[] = "[a]\nb = c\0\n[d]\ne = f\n", with_return[] = "[a]\nb = c\rd = e\n";
    AUTO_CONFIG struct git_config config = {0};
    ck_assert(!parse(&config, with_nul, sizeof with_nul - 1));
    ck_assert(!parse(&config, with_return, sizeof with_return - 1));
}

static const struct {
    const char *git_dir, *name;
} inclusions[] = {{"/work/a/.git", "work"}, {"/play/a/.git", "home"}, {NULL, "work"}};

TEST_EACH(includes_are_read_in_place_when_their_condition_holds, inclusions)
{
    AUTO_FREE char *home = tree_expand("$/home"), *path = tree_expand("$/config");
    AUTO_CONFIG struct git_config config = {0};

    tree_file("config", "[user]name=first\n[include]path=~/more\n[includeIf \"gitdir:/work/\"]path=work\n");
    tree_file("home/more", "[user]name=home\n[user \"other\"]name=other\n");
    tree_file("work", "[user]name=work\n");
    git_config_load(&config, path, &(struct git_includes){home, row->git_dir});
    ck_assert_pstr_eq(git_config_get(&config, "user", "name"), row->name);
}

TEST(a_missing_include_is_listed_and_a_cycle_ends)
{
    AUTO_FREE char *path = tree_expand("$/config");
    AUTO_CONFIG struct git_config config = {0};

    tree_file("config", "[include]\npath=absent\npath=config\npath=config\npath=config\n");
    git_config_load(&config, path, &(struct git_includes){"/"});
    ck_assert(config.file_count > 2 && config.file_count <= 200);
    ASSERT_EXPANDED(config.files[1], "$/absent");
}
