/* Source lists, catalogues, angles and layouts, as people save them. */
#include <unistd.h>

#include "math/units.h"
#include "simulate/layout.h"
#include "sky/angles.h"
#include "sky/sources.h"
#include "support/support.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define LIST "Format = Name, Type, Ra, Dec, I, SpectralIndex, LogarithmicSI, ReferenceFrequency"
#define POLARISED                                                                                  \
  "format = Name, Ra, Dec, I, Q, U, RotationMeasure, PolarizedFraction, PolarizationAngle, "       \
  "ReferenceWavelength, ReferenceFrequency, SpectralIndex\n"

static skw_status read_text(const char *text, skw_sky *sky) {
  return skw_sky_load(test_context(), test_write_file("sky.txt", text), sky);
}

static double flux_at(const skw_source *source, double frequency) {
  double stokes[4];
  skw_source_flux(source, frequency, stokes);
  return stokes[0];
}

/* Each holds 1.5 Jy at 1 GHz, with index -0.7, at 229.125 and -0.5125 degrees. */
static const char *const spellings[] = {
    LIST "='1e9'\ns,POINT,15:16:30,-00.30.45,1.5,[-0.7],true,\n",
    LIST "\ns,POINT,-08:43:30.0,-00.30.45.000,1.5,[-0.7],true,1000000000.0",
    "format = Name, Type, Ra, Dec, I, Q, U, V, SpectralIndex, LogarithmicSI, ReferenceFrequency, "
    "MajorAxis, MinorAxis, "
    "Orientation\ns,POINT,15h16m30.0s,-0d30m45s,1.5,0,0,0,[-0.7],[false],1e9,,,",
    "# (Name, Type, Patch, Ra, Dec, I, ReferenceFrequency='1e9', SpectralIndex='[-0.7]') = format\n"
    "\n, , all, 15:00:00, +00.00.00\n# remark\ns, point, all, 229.125deg, -0.5125 deg, 1.5 # "
    "bright",
    "FORMAT = Name Type Ra Dec I SpectralIndex ReferenceFrequency\n"
    "s, POINT, 15:16:30, -00:30:45, 1.5, [-0.7, 0], 1e9\n",
    "name,ra_deg,dec_deg,flux_jy,spectral_index\ns,229.125,-0.5125,1.5,-0.7\n",
    "\xef\xbb\xbfNAME,RA_DEG,DEC_DEG,FLUX_MJY,SPECTRAL_INDEX\r\n\r\ns,229.125,-0.5125,1500,-0."
    "7\r\n,,,,\r\n",
    "sep=;\rBright sources; 2024\r\rName;RA (deg);Dec (deg);Flux "
    "[mJy];alpha\rs;229,125;-0,5125;1500;-0,7\r",
    "\tsource\tra\tdec\tflux\tspix\tnote\n0\ts\t15 16 30\t−00 30 45\t1.5e0\t-.7\tsee \"a, b\"\n",
    "\"name\",\"ra\",\"dec\",\"flux\",\"alpha\",\"type\"\n\"s\",\"229.125°\",\"-0°30'45\"\"\",\"1,"
    "5\",\"-0.7\",QSO\n",
    "# name  ra_hours  dec  flux_ujy  si  freq_mhz\n----  --\n  s   15.275   -0.5125 1.5e6 -0.7  "
    "1000\n",
    "| name | ra | dec | flux | si |\n|---|---|---|---|---|\n| s | 15:16.5 | -0d30.75m | +1.5 | "
    "-0.7 |\n",
    "format = Name, Patch, Ra, Dec, I='1.5', SpectralIndex=\"[-0.7, 0]\", "
    "ReferenceFrequency=fixed'1e9', dummy, Category\n, P, 1h, 2d, 9\n, R\ns, P, 15:16:30, "
    "-00.30.45, , , x, 2",
    "format = Name Type=fixed'POINT' rah : ram : ras, decd.decm.decs; "
    "I,,SpectralIndex|ReferenceFrequency\n# format = Name, Ra, Dec, I\ns 15:16:30, -00.30.45.0; "
    "1.5,x,[-0.7,0]|1e9",
    "#(Name,Rad,Ram,Dech,Decm,Decs,I,RefType='J2000',SpectralIndex='-0.7',ReferenceFrequency=1e9)="
    "FORMAT\ns,229,7.5,-0,2,3,1.5",
    "\"Format = Name\",\"Ra (deg)\",\"Dec\",\"I "
    "[mJy]\",\"SpectralIndex='[-0.7,0]'\",\"ReferenceFrequency='1e9'\",,\ns,229.125,-00.30.45,1500",
    "#Column "
    "RAh\nName\tRAh\tRAm\tRAs\tDE-\tDEd\tDEm\tDEs\tSint\te_"
    "Sint\tSpIndex\n\th\tmin\ts\t\tdeg\tarcmin\tarcsec\tmJy\tmJy\t\n--\t--\ns\t15\t16\t30\t-"
    "\t00\t30\t45\t1500\t2\t-0.7",
    "Format = CSV, of 2024\nname,note,ra,dec,flux,alpha\ns,[sic,229.125,-0.5125,1.5,[-0.7]",
    "name,note,ra,dec,peak_flux,int_flux,alpha,major\ns,\"two\nlines\",229.125,-0.5125,1,1500 "
    "mJy,-0.7,NaN\nTotal,,,,1,1.5",
    "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: note}\n# - {name: name}\n# - {name: ra, unit: "
    "hourangle}\n# - {name: dec,\n#    unit: arcmin}\n# - {name: flux, unit: 1e-2 Jy}\n# - {name: "
    "alpha}\nnote name ra dec flux alpha\n\"\" s 15.275 -30.75 150 [-0.7,null]\n",
};

Test(sources, every_spelling_gives_the_same_source) {
  for (size_t i = 0; i < COUNT(spellings); i++) {
    skw_sky sky = {0};
    ASSERT_OK(read_text(spellings[i], &sky));
    skw_sky_default_frequency(&sky, 1e9);
    cr_assert_eq(sky.count, 1, "spelling %zu", i);
    cr_assert_str_eq(sky.sources->name, "s");
    cr_assert(fabs(sky.sources->ra - 229.125 * SKW_DEGREE) < 1e-13 &&
                  fabs(sky.sources->dec + 0.5125 * SKW_DEGREE) < 1e-13 &&
                  fabs(flux_at(sky.sources, 2e9) - 1.5 * pow(2, -0.7)) < 1e-12,
              "spelling %zu", i);
    cr_assert_null(strstr(test_log(), "warning"), "spelling %zu: %s", i, test_log());
    skw_sky_release(&sky);
  }
}

Test(sources, utf16_and_joined_files) {
  test_write_file("narrow", "name,ra,dec,flux\nα,1,2,3\nflux_mjy;dec;ra\n4;5;6\n");
  test_shell_ok("iconv -f UTF-8 -t UTF-16 narrow > wide");
  skw_sky sky = {0};
  ASSERT_OK(skw_sky_read(test_path("wide"), &sky));
  cr_assert_eq(sky.count, 2);
  cr_assert_str_eq(sky.sources[0].name, "α");
  cr_assert_float_eq(sky.sources[1].stokes[0], 0.004, 1e-15);
  skw_sky_release(&sky);
}

Test(sources, faults_name_the_line_and_the_cause) {
  static const char *const cases[][2] = {
      {"Type, Format = Name, Ra, Dec, I\nPOINT, a, 1:0:0, 2.0.0, 1\n", "must begin the header"},
      {"ra,dec,flux\n1,2,3\n\n1,95,3", "line 4: the declination '95' is beyond the pole"},
      {"ra,dec,flux\n25:00:00,2,3", "line 2: the right ascension '25:00:00' is more than"},
      {"ra,dec,flux\n12:61:00,2,3", "line 2: '12:61:00' is not a right ascension"},
      {"ra,dec,flux\n1,2,nan", "line 2: the flux 'nan' is not a number"},
      {"ra,dec,flux\n1,2", "line 2: the flux is missing"},
      {"ra,dec,flux\n1,5,2,5,3", "line 2: it has 5 columns, and the header has 3"},
      {"ra,dec,flux\n\"1,2,3", "line 2: a quote is not closed"},
      {"ra,dec,flux,freq\n1,2,3,1.4", "is its unit missing"},
      {"title\nra,dec,mag\n1,2,3", "line 2: no column is I, flux_jy or flux_mjy"},
      {"ra,dec,flux\n1,2,\"1,234\"", "thousands or decimals"},
      {"ra,dec,flux\n#DIV/0!,2,3", "line 2: '#DIV/0!' is not"},
      {"RAh,RAm,RAs,DEd,DEm,DEs,flux\n1,62,3,4,5,6,7", "line 2: the minutes or seconds"},
      {"name,ra,dec,flux\nSum,1,95,3", "line 2: the declination '95'"},
      {"ra,dec,flux,alpha\n1,2,3,-99", "if it is unknown, leave it empty"},
      {"# (Name, Type, Ar, Dec, I) = format\ns,POINT,1h,2d,3", "line 1: no columns are ra and dec"},
      {"ra,glat,flux\n1,2,3", "are of different frames"},
      {"ra,dec,Fint\n1,2,3", "the column 'Fint' needs a unit"},
      {"ra,dec,flux\ndeg,deg,K\n1,2,3", "line 2: the unit 'K' of the column 'flux'"},
      {"ra,dec,peak_flux,major\n1,2,3,4", "needs its total flux"},
      {"RA,DEC,Total_flux,DC_Maj\n1,2,3,6.5", "PyBDSF writes degrees"},
      {"<?xml version='1.0'?>", "VOTable"},
      {"\xff\xfe\x01\xd8\x01\x01", "as UTF-16"},
      {"format = Name, RefType, Ra, Dec, I\ns,SUN,1h,2d,3", "moves with 'SUN'"},
      {"format = Name, RefType, Ra, Dec, I\ns,AZEL,1h,2d,3", "'AZEL' is not J2000"},
      {"format = Name, Ra, Dec, I='1\ns,1h,2d", "line 1: the default of I is not closed"},
      {"format = Name, Type, Ra, Dec, I, IShapelet\ns,SHAPELET,1h,2d,3,a.txt", "type 'SHAPELET'"},
      {POLARISED "s,1h,2d,3,1,0,5", "need a ReferenceFrequency"},
      {POLARISED "s,1h,2d,3,1,0,5,0.1,0", "not both"},
      {POLARISED "s,1h,2d,3,,,5,0.1", "needs a PolarizationAngle"},
      {POLARISED "s,1h,2d,3,,,5,10,0", "above 1"},
      {POLARISED "s,1h,2d,3,,,5,0.1,0,0.2", "ReferenceWavelength of 0"},
      {"1,2,3\n", "no header"},
      {"", "is empty"},
      {LIST "\ns,DISK,1h,2d,3", "line 2: the type 'DISK'"},
      {LIST "\ns,POINT,1.5,2d,3", "'1.5' needs a unit"},
      {LIST "\ns,POINT,1h,2d,3,[1],maybe,1e9", "not true or false"},
      {LIST "\ns,POINT,1h,2d,3,[1],true", "needs a ReferenceFrequency"},
      {LIST "\ns,POINT,1h,2d,3,[1,true", "closing bracket"},
      {LIST "\ns,POINT,1h,2d,3,[1,2,3,4,5,6,7,8,9],true,1e9", "8 spectral terms"},
      {LIST "\ns,GAUSSIAN,1h,2d,3", "needs its major and minor axes"}};
  for (size_t i = 0; i < COUNT(cases); i++)
    ASSERT_FAILS(read_text(cases[i][0], &(skw_sky){0}), SKW_ERROR_INPUT, cases[i][1]);
  ASSERT_FAILS(skw_sky_read(test_path(""), &(skw_sky){0}), SKW_ERROR_INPUT, "Is a directory");
}

Test(sources, both_kinds_of_spectral_terms) {
  skw_sky sky = {0};
  ASSERT_OK(read_text(LIST "='1e9'\na,POINT,1h,2d,3,[-1,0.5],false\nb,POINT,1h,2d,3,[-1,0.5],true",
                      &sky));
  cr_assert_float_eq(flux_at(&sky.sources[0], 3e9), 3 - 2 + 0.5 * 4, 1e-12);
  cr_assert_float_eq(flux_at(&sky.sources[1], 1e10), 3 * pow(10, -1 + 0.5), 1e-12);
  skw_sky_release(&sky);
}

Test(sources, a_source_may_have_any_name_but_a_sum_is_none) {
  skw_sky sky = {0};
  ASSERT_OK(
      read_text("name,ra,dec,flux\nSum,1,2,3\nTotal,1,2,3\nsum,5,6,7\nTotal,7,10,13\n", &sky));
  cr_assert_eq(sky.count, 3);
  ASSERT_CONTAINS(test_log(), "line 5: skipped as a row of totals");
  skw_sky_release(&sky);
}

Test(sources, faraday_rotation_by_fraction_or_by_q_and_u) {
  skw_sky sky = {0};
  ASSERT_OK(read_text(POLARISED
                      "a,1h,2d,10,,,30,0.1,0.576,,1e9,[-1]\nb,1h,2d,10,3,4,30,,,,1e9,[-1]\n"
                      "c,1h,2d,10,3,4,30,,,0.5,1e9,[-1]",
                      &sky));
  const double c = SKW_SPEED_OF_LIGHT, frequency = 1.3e9, wavelength = c / frequency;
  const double origins[] = {0, c / 1e9, 0.5}, angles[] = {0.576, atan2(4, 3) / 2, atan2(4, 3) / 2};
  const double linear[] = {1 / 1.3, 5 / 1.3, 5 * wavelength / 0.5};
  for (int i = 0; i < 3; i++) {
    double stokes[4];
    skw_source_flux(&sky.sources[i], frequency, stokes);
    const double angle = angles[i] + 30 * (wavelength * wavelength - origins[i] * origins[i]);
    cr_assert_float_eq(stokes[1], linear[i] * cos(2 * angle), 1e-12, "%d", i);
    cr_assert_float_eq(stokes[2], linear[i] * sin(2 * angle), 1e-12, "%d", i);
  }
  skw_sky_release(&sky);
}

/* 3C 286, and the Galactic centre. */
Test(sources, other_frames_become_j2000) {
  static const struct {
    const char *text;
    double ra, dec;
  } cases[] = {{"format = Name, RefType, Ra, Dec, I\ns,B1950,13:28:49.657,30.45.58.64,1", 202.78453,
                30.50916},
               {"RA1950,DE1950,flux\n13 28 49.657,30 45 58.64,1", 202.78453, 30.50916},
               {"# Equinox : 1950.0\nra,dec,flux\n13 28 49.657,30 45 58.64,1", 202.78453, 30.50916},
               {"ra,dec,flux,epoch\n13 28 49.657,30 45 58.64,1,B1950", 202.78453, 30.50916},
               {"GLON,GLAT,flux\n0,0,1", 266.40499, -28.93617}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    skw_sky sky = {0};
    ASSERT_OK(read_text(cases[i].text, &sky));
    cr_assert_float_eq(sky.sources->ra / SKW_DEGREE, cases[i].ra, 1e-4, "%zu", i);
    cr_assert_float_eq(sky.sources->dec / SKW_DEGREE, cases[i].dec, 1e-4, "%zu", i);
    skw_sky_release(&sky);
  }
}

/* Each is 2 Jy, and 40 by 20 arcseconds at 90 degrees from north at the source. */
Test(sources, finders_sizes_are_deconvolved_and_in_their_units) {
  static const char *const texts[] = {
      "# Generated by PyBDSF version 1\n# Reference frequency of the detection (\"ch0\") image: "
      "1.5e+08 Hz\n\n"
      "# Source_id, Isl_id, RA, E_RA, DEC, Peak_flux, Total_flux, E_Total_flux, Maj, Min, PA, "
      "DC_Maj, E_DC_Maj, DC_Min, DC_PA, DC_Maj_img_plane, Isl_Total_flux, S_Code\n"
      "0, 0, 10, 1, 20, 1, 2, 0.1, 0.02, 0.01, 80, 0.011111111111, 1, 0.005555555556, 90, 1, 3, S",
      "island,source,local_rms,ra_str,ra,dec,peak_flux,int_flux,a,err_a,b,pa,uuid,psf_a,psf_b,psf_"
      "pa\n"
      "1,0,0.1,00:40:00,10,20,1,2,41,1,25,90,x,15,9,0",
      "RAJ2000;DEJ2000;S1.4;l_MajAxis;MajAxis;l_MinAxis;MinAxis;PA\ndeg;deg;mJy;;arcsec;;arcsec;"
      "deg\n"
      "10;20;2000;;40;;20;90\n11;21;5;<;30;<;20;"};
  const double frequencies[] = {1.5e8, 0, 1.4e9};
  for (size_t i = 0; i < COUNT(texts); i++) {
    skw_sky sky = {0};
    ASSERT_OK(read_text(texts[i], &sky));
    const skw_source *s = sky.sources;
    cr_assert(s->stokes[0] == 2 && s->angle_is_absolute &&
              s->reference_frequency == frequencies[i]);
    cr_assert_lt(hypot(s->major / SKW_ARCSEC - 40, s->minor / SKW_ARCSEC - 20), 1e-6, "%zu", i);
    cr_assert_lt(fabs(cos(s->angle)), 1e-9);
    cr_assert(sky.count == 1 || s[1].major + s[1].minor == 0);
    skw_sky_release(&sky);
  }
  cr_assert_null(strstr(test_log(), "warning"), "%s", test_log());
  ASSERT_CONTAINS(test_log(), "passed over: Isl_id, E_RA, Peak_flux");
}

Test(sources, what_is_not_used_is_named_in_a_warning) {
  static const char *const cases[][2] = {
      {"ra,dec,flux,fwhm_arcsec\n1,2,3,4", "not known: fwhm_arcsec"},
      {"ra,dec,flux,a,b\n1,2,3,4,5", "not known: a, b"},
      {"ra,dec,flux,major (pixels)\n1,2,3,4", "not known: major (pixels)"},
      {"ra,dec,flux,major,mnior\n1,2,3,4,5", "not known: mnior"},
      {"ra,dec,flux,minor,coordsys\n1,2,3,4,B1950", "not known: minor, coordsys"},
      {"ra,dec,flux,major,psf_maj\n1,2,3,4,5", "not known: psf_maj"},
      {"Name,Patch,Ra,Dec,I\n,P,1,2,3", "line 2: taken for a patch"},
      {"ra,dec,flux,alhpa\n1,2,3,4", "not known: alhpa"},
      {"ra,dec,flux,alpha,alpha2,nu0\n1,2,3,4,5,6", "not known: alpha2, nu0"},
      {"ra,dec,flux,pmRA,polFlux\n1,2,3,4,5", "not known: pmRA, polFlux"},
      {"format = Name, Ra, Dec, I, Colour\ns,1h,2d,3,4", "not known: Colour"},
      {"format = Name, Type, Ra, Dec, I, MajorAxis\ns,,1h,2d,3,4", "line 2: MajorAxis and"},
      {"format = Name, Ra, Dec, I\n,1h,2d,3", "line 2: taken for a patch"},
      {POLARISED "s,1h,2d,3,,,5", "line 2: RotationMeasure or"},
      {"s,POINT,1h,2d,3", "no format line"},
      {"ra,dec,flux_jy,flux_mjy\n1,2,3,3", "line 2: two columns"},
      {"ra,dec,peak_flux\n1,2,3\n1,2,3", "line 2 and 1 more: a peak flux"},
      {"Isl_id,RA,DEC,Total_flux,Maj\n0,1,2,3,0.01", "still includes the beam"},
      {"Isl_id,RA,DEC,Total_flux\n0,1,2,nan", "the flux is blank"},
      {"RA,DEC,Total_flux,Maj\n1,2,3,0.01", "has no unit"}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    skw_sky sky = {0};
    const size_t before = strlen(test_log());
    ASSERT_OK(read_text(cases[i][0], &sky));
    ASSERT_CONTAINS(test_log() + before, "warning");
    ASSERT_CONTAINS(test_log() + before, cases[i][1]);
    skw_sky_release(&sky);
  }
}

Test(sources, an_absolute_angle_turns_with_north_at_the_source) {
  skw_source source = {.ra = 0.3, .dec = 1.4, .major = 1e-4, .angle_is_absolute = true};
  skw_component at, above;
  skw_source_component(&source, 0, 1.39, &at);
  source.dec += 1e-8;
  skw_source_component(&source, 0, 1.39, &above);
  const double dl = (above.l - at.l) / 1e-8, dm = (above.m - at.m) / 1e-8;
  const double fade = pow(M_PI * source.major, 2) / (4 * M_LN2);
  cr_assert_lt(fabs(at.uu / fade - dl * dl) + fabs(at.uv / fade - 2 * dl * dm) +
                   fabs(at.vv / fade - dm * dm),
               1e-6);
}

Test(sources, a_written_list_reads_back) {
  skw_source sources[] = {
      {"a, \"b\" #c",
       2 * M_PI - 1e-15,
       -1e-7,
       {1, 0.1, 0, -0.25},
       1.4e9,
       {-0.7, 0.1},
       2,
       1,
       2e-5,
       1e-5,
       0.5,
       true,
       12},
      {"s0c1", 4.123456789012, M_PI_2, {-2e-6, 0, 0, 0}, 1.5e8, {0}, 0, 0, 0, 0, 0, false, 0}};
  skw_sky sky = {0};
  ASSERT_OK(skw_sky_write(test_path("list"), &(skw_sky){2, sources}));
  ASSERT_OK(skw_sky_read(test_path("list"), &sky));
  cr_assert_eq(sky.count, 2);
  for (size_t i = 0; i < 2; i++) {
    const skw_source *a = &sources[i], *b = &sky.sources[i];
    cr_assert_str_eq(a->name, b->name);
    cr_assert_lt(fabs(sin(a->ra - b->ra)) + fabs(a->dec - b->dec), 2e-13);
    cr_assert_lt(fabs(a->major - b->major) + fabs(a->minor - b->minor) + fabs(a->angle - b->angle),
                 1e-14);
    cr_assert(a->stokes[3] == b->stokes[3] && flux_at(a, 2e9) == flux_at(b, 2e9));
    cr_assert(a->angle_is_absolute == b->angle_is_absolute &&
              a->rotation_measure == b->rotation_measure);
    cr_assert_lt(fabs(a->stokes[1] - b->stokes[1]) + fabs(a->stokes[2] - b->stokes[2]), 1e-14);
  }
  skw_sky_release(&sky);
}

Test(sources, directions_go_there_and_back) {
  skw_source source = {0};
  skw_component at;
  skw_source_place(&source, 0.01, 1.4, -0.3, 0.4);
  cr_assert(skw_source_component(&source, 0.01, 1.4, &at));
  cr_assert(fabs(at.l + 0.3) < 1e-14 && fabs(at.m - 0.4) < 1e-14);
  cr_assert_not(skw_source_component(&source, 3, -1, &at));
}

static skw_status load_layout(const char *text, skw_layout **layout) {
  return skw_layout_load(test_write_file("layout.csv", text), layout);
}

Test(layouts, every_spelling_gives_the_same_array) {
  static const char *const texts[] = {
      "# metres east, north, up of the core\n1.5,-2,0\n30,40.25,0\n",
      "\xef\xbb\xbfMy array of 2 dishes\r\n\r\n1,5;-2\r\n30;40,25\r\n",
      "a 1.5 -2 0\nb   30 40.25 0 # far\n",
      "Pad,North (km),East [m],Up,Owner\n7,-0.002,1.5,0,x\n8,0.04025,30,0,y\nTotal,0.04,31.5,0,\n",
      "# name\ty\tx\nA\t-2\t1.5\nB\t40.25\t30\n"};
  for (size_t i = 0; i < COUNT(texts); i++) {
    skw_layout *layout = NULL;
    ASSERT_OK(load_layout(texts[i], &layout));
    const double *a = layout->stations[0].position, *b = layout->stations[1].position;
    cr_assert(layout->count == 2 && a[0] == 1.5 && a[1] == -2 && fabs(b[1] - 40.25) < 1e-12, "%zu",
              i);
    skw_release(layout);
  }
  skw_layout *layout = NULL;
  ASSERT_OK(load_layout("x,y,z,diameter\n0,6378137,-50,9\n0,6378137,50,9\n", &layout));
  cr_assert(fabs(layout->longitude - M_PI_2) < 1e-12 && layout->stations[0].diameter == 9);
  cr_assert_float_eq(layout->stations[1].position[1], 50, 1e-6);
  skw_release(layout);
  ASSERT_FAILS(load_layout("1,x,3\n4,5,6\n7,8,9", &layout), SKW_ERROR_INPUT,
               "line 1: 'x' in column 2");
  ASSERT_FAILS(load_layout("1,2,3\n4,5", &layout), SKW_ERROR_INPUT, "line 2");
  ASSERT_FAILS(load_layout("1,2,3,4\n5,6,7,8", &layout), SKW_ERROR_INPUT, "need a header");
  ASSERT_FAILS(load_layout("1,2,3\n", &layout), SKW_ERROR_INPUT, "two or more");
  ASSERT_FAILS(skw_layout_load("vla", &layout), SKW_ERROR_INPUT, "small, dsa, low, mid");
}

Test(sources, damaged_text_is_read_or_refused) {
  static const char letters[] = ",;\t \n\"'[]#=.:-e9()\xff";
  skw_random random = {7};
  size_t accepted = 0;
  for (int trial = 0; trial < 1500; trial++) {
    char *text = test_format("%s", spellings[skw_random_below(&random, COUNT(spellings))]);
    for (int i = 0; i < 3; i++)
      text[skw_random_below(&random, strlen(text))] =
          letters[skw_random_below(&random, strlen(letters))];
    skw_sky sky = {0};
    accepted += skw_sky_read(test_write_file("sky.txt", text), &sky) == SKW_OK;
    for (size_t s = 0; s < sky.count; s++)
      cr_assert(isfinite(sky.sources[s].ra + sky.sources[s].dec + sky.sources[s].stokes[0]));
    skw_sky_release(&sky);
    skw_layout *layout = NULL;
    skw_layout_load(test_path("sky.txt"), &layout);
    skw_release(layout);
    unlink(test_path("sky.txt"));
  }
  cr_assert(accepted > 20 && accepted < 1000, "%zu", accepted);
}
