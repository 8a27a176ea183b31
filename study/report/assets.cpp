// The assembler takes the files in as they are: the compiler would be slow over megabytes of string.

#define DAGCAST_FILE(path) ".incbin \"" path "\"\n"
#define DAGCAST_TEXT(name, files) \
  asm(".pushsection .rodata\n.global " #name "\n" #name ":\n" files ".byte 0\n.popsection")

DAGCAST_TEXT(dagcast_report_page, DAGCAST_FILE(DAGCAST_PAGE "page.html"));
DAGCAST_TEXT(dagcast_report_plotly, DAGCAST_FILE(DAGCAST_PLOTLY));
DAGCAST_TEXT(dagcast_report_script,
             DAGCAST_FILE(DAGCAST_PAGE "parts.js") DAGCAST_FILE(DAGCAST_PAGE "figures.js")
                 DAGCAST_FILE(DAGCAST_PAGE "findings.js") DAGCAST_FILE(DAGCAST_PAGE "timelines.js")
                     DAGCAST_FILE(DAGCAST_PAGE "main.js"));
