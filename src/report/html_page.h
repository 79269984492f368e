/* The fixed parts of the HTML page, which html.c writes. Runs in the cordon process. */
#pragma once

extern const char html_style[], html_script[], html_legend[];
