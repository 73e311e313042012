"""The store's schema. A released step never changes: a change is a new step at the end."""

APPLICATION_ID = 0x4C575331  # "LWS1": tells our files from any other SQLite database.

MIGRATIONS: tuple[str, ...] = (
    """
    create table pages (
        id integer primary key autoincrement,
        url text not null,
        mode text not null,
        host text not null,
        final_url text not null,
        title text not null,
        published text,
        via text not null,
        extractor text,
        etag text,
        last_modified text,
        fetched_at real not null,
        expires_at real not null,
        footprint integer not null,
        notes text not null,
        outline text not null,
        anchors text not null,
        content text not null,
        unique (url, mode)
    ) strict;
    create index pages_by_age on pages (fetched_at, footprint, mode);

    create table sources (
        id integer primary key autoincrement,
        location text not null unique,
        crawl integer not null,
        max_pages integer,
        completed_at real
    ) strict;
    create table source_pages (
        source integer not null references sources on delete cascade,
        page integer not null references pages,
        fingerprint text not null,
        links text not null,
        checked_at real not null,
        primary key (source, page)
    ) strict;
    create index source_pages_by_page on source_pages (page);

    create table unindexed_pages (
        page integer primary key references pages on delete cascade
    ) strict;
    create table sections (
        id integer primary key autoincrement,
        page integer not null references pages on delete cascade,
        start integer not null,
        stop integer not null,
        heading text not null
    ) strict;
    create index sections_by_page on sections (page);
    create virtual table section_terms using fts5 (
        heading, body, content = '', contentless_delete = 1, tokenize = 'ascii'
    );
    create trigger forget_terms after delete on sections begin
        delete from section_terms where rowid = old.id;
    end;

    create table embedders (id integer primary key, name text not null unique) strict;
    create table vectors (
        section integer not null references sections on delete cascade,
        embedder integer not null references embedders,
        signs blob not null,
        vector blob not null,
        unique (section, embedder)
    ) strict;
    create index vectors_by_signs on vectors (embedder, section, signs);

    create table queries (
        id integer primary key autoincrement,
        scope text not null,
        key text not null,
        query text not null,
        stored_at real not null,
        expires_at real not null,
        embedder text,
        vector blob,
        answer text not null,
        unique (scope, key)
    ) strict;

    create table rests (
        provider text primary key,
        until real not null,
        strikes integer not null,
        reason text not null
    ) strict;

    create table chores (name text primary key, done_at real not null) strict;
    """,
)
