import random

import pytest

from satdlint.conditions.builds import ProjectFiles
from satdlint.conditions.versions import VersionResolver
from satdlint.findings import Condition, Debt

CATALOG = """
[versions]
min-sdk = "26"
guava = { strictly = "33.1.0-jre" }
[libraries]
google-guava = { module = "com.google.guava:guava", version.ref = "guava" }
okio = { group = "com.squareup.okio", name = "okio", version = "3.9" }
gson = "com.google.code.gson:gson:2.11"
[bundles]
io = ["okio", "gson"]
"""


def build_pom(body="", parent=None, **properties):
    entries = "".join(
        f"<{k.replace('_', '.')}>{v}</{k.replace('_', '.')}>" for k, v in properties.items()
    )
    parent = "" if parent is None else f"<parent>{parent}</parent>"
    return f'<project xmlns="urn:pom">{parent}{body}<properties>{entries}</properties></project>'


def build_dependencies(*coordinates):
    names = ("groupId", "artifactId", "version")
    entries = (
        "".join(
            f"<{name}>{value}</{name}>" for name, value in zip(names, each.split(":"), strict=False)
        )
        for each in coordinates
    )
    body = "".join(f"<dependency>{each}</dependency>" for each in entries)
    return f"<dependencies>{body}</dependencies>"


def build_compiler_plugin(configuration):
    plugin = "<artifactId>maven-compiler-plugin</artifactId>"
    plugin += f"<configuration>{configuration}</configuration>"
    return f"<build><plugins><plugin>{plugin}</plugin></plugins></build>"


MANAGED_GUAVA = f"<dependencyManagement>{build_dependencies('g:guava:33.1')}</dependencyManagement>"


def resolve_condition(files, subject, required="1", operator=">="):
    project_files = ProjectFiles(lambda path: files[path].encode() if path in files else None)
    debt = Debt("design-debt", "app/src/A.java", 1, 1, 1, 1, None, "", "", 1, (), "")
    debt = debt._replace(condition=Condition("version", subject, required, operator=operator))
    return VersionResolver(project_files, None, lambda _: None).resolve_debts([debt])[0].condition


JAVA_BUILDS = [
    ({"pom.xml": build_pom(maven_compiler_source="1.8", maven_compiler_target="1.8")}, "8"),
    ({"pom.xml": build_pom(maven_compiler_release="11", maven_compiler_target="17")}, "11"),
    ({"pom.xml": build_pom(build_compiler_plugin("<release>${a}</release>"), a="17")}, "17"),
    ({"pom.xml": build_pom(build_compiler_plugin("<release>${missing}</release>"))}, None),
    (
        {
            "pom.xml": build_pom(maven_compiler_release="${a}", a="21"),
            "app/pom.xml": build_pom(parent="", a="11"),
        },
        "11",
    ),
    ({"pom.xml": build_pom(maven_compiler_release="21"), "app/pom.xml": build_pom()}, None),
    (
        {
            "pom.xml": build_pom("<artifactId>root</artifactId>", maven_compiler_release="21"),
            "app/pom.xml": build_pom(parent="<artifactId>external</artifactId>"),
        },
        None,
    ),
    (
        {
            "pom.xml": build_pom(
                parent="<artifactId>spring-boot-starter-parent</artifactId><relativePath/>",
                java_version="17",
            )
        },
        "17",
    ),
    (
        {
            "pom.xml": build_pom(
                f"<profiles><profile>"
                f"{build_compiler_plugin('<release>21</release>')}</profile></profiles>"
            )
        },
        None,
    ),
    ({"lib/pom.xml": build_pom(maven_compiler_release="21")}, None),
    ({"pom.xml": "<project>"}, None),
    ({"build.gradle": "sourceCompatibility = 1.8\ntargetCompatibility = sourceCompatibility"}, "8"),
    ({"build.gradle": "sourceCompatibility = targetCompatibility = '11'"}, "11"),
    ({"build.gradle.kts": "java { sourceCompatibility = JavaVersion.VERSION_17 }"}, "17"),
    ({"build.gradle.kts": "kotlin { compilerOptions { jvmTarget.set(JvmTarget.JVM_1_8) } }"}, "8"),
    ({"build.gradle.kts": "java.toolchain { languageVersion = JavaLanguageVersion.of(21) }"}, None),
    (
        {
            "build.gradle.kts": "kotlin { jvmToolchain(21) }\n"
            "tasks.withType<JavaCompile> { options.release.set(11) }"
        },
        "11",
    ),
    ({"build.gradle": "// sourceCompatibility = 21\nsourceCompatibility = 11 /* 8 */"}, "11"),
    ({"build.gradle": "compileTestJava { options.release = 21 }"}, None),
    ({"build.gradle": "if (ci) { sourceCompatibility = 21 }"}, None),
    ({"build.gradle": "if (old) { sourceCompatibility = 8 } else { options.release = 11 }"}, "8"),
    ({"build.gradle": "sourceCompatibility = level", "gradle.properties": "level=17"}, "17"),
    ({"build.gradle": "sourceCompatibility = computeLevel()"}, None),
    ({"build.gradle": "sourceCompatibility = 21", "app/build.gradle": ""}, None),
    ({"build.gradle": "subprojects { sourceCompatibility = 21 }", "app/build.gradle": ""}, "21"),
    (
        {
            "build.gradle": "allprojects { sourceCompatibility = 21 }",
            "app/build.gradle": "sourceCompatibility = 8",
        },
        "8",
    ),
    (
        {
            "settings.gradle": "include 'app', 'lib'",
            "build.gradle": "project(':app') { sourceCompatibility = 11 }\n"
            "project(':lib') { sourceCompatibility = 8 }",
        },
        "11",
    ),
    (
        {
            "app/build.gradle": 'apply from: "$rootDir/java.gradle"',
            "java.gradle": "sourceCompatibility = 11",
        },
        "11",
    ),
    (
        {
            "app/build.gradle.kts": 'plugins { id("shop.java") }',
            "buildSrc/src/main/kotlin/shop.java.gradle.kts": "tasks.compileJava { "
            "options.release = 17 }",
        },
        "17",
    ),
]
MIN_SDK_BUILDS = [
    (
        {
            "app/build.gradle": "android { defaultConfig {\n"
            " minSdkVersion 21\n targetSdkVersion 34\n} }"
        },
        "21",
    ),
    ({"app/build.gradle": "android { defaultConfig { minSdk 21; targetSdk 34 } }"}, "21"),
    (
        {"app/build.gradle.kts": "android { compileSdk = 35\n defaultConfig { targetSdk = 35 } }"},
        None,
    ),
    (
        {"app/build.gradle.kts": "android { defaultConfig { minSdk { version = release(24) } } }"},
        "24",
    ),
    (
        {
            "app/build.gradle": "android { defaultConfig { minSdk 26 }\n"
            "productFlavors { old { minSdk 21 } } }"
        },
        "21",
    ),
    (
        {
            "app/build.gradle": "minSdk rootProject.ext.minSdk",
            "build.gradle": "ext { minSdk = 23 }",
        },
        "23",
    ),
    (
        {
            "app/build.gradle.kts": 'minSdk = property("sdk").toString().toInt()',
            "gradle.properties": "sdk=24",
        },
        "24",
    ),
    (
        {
            "app/build.gradle.kts": "minSdk = libs.versions.min.sdk.get().toInt()",
            "gradle/libs.versions.toml": CATALOG,
        },
        "26",
    ),
]
GUAVA_BUILDS = [
    (
        {"pom.xml": build_pom(build_dependencies("com.google.guava:guava:${g}"), g="33.1.0-jre")},
        "33.1.0-jre",
    ),
    (
        {
            "pom.xml": build_pom(MANAGED_GUAVA),
            "app/pom.xml": build_pom(build_dependencies("g:guava"), parent=""),
        },
        "33.1",
    ),
    (
        {"pom.xml": build_pom(MANAGED_GUAVA)},
        None,
    ),
    ({"pom.xml": build_pom(build_dependencies("g:guava:[30,)"))}, None),
    ({"pom.xml": build_pom(build_dependencies("g:guava"))}, None),
    ({"build.gradle": "dependencies { implementation 'g:guava:33.1' }"}, "33.1"),
    ({"build.gradle": "dependencies { implementation 'g:guava:33.+' }"}, None),
    ({"build.gradle": "dependencies { api group: 'g', name: 'guava', version: '33.1' }"}, "33.1"),
    ({"build.gradle": "buildscript { dependencies { classpath 'g:guava:33.1' } }"}, None),
    (
        {"build.gradle": "ext.v = [guava: '33.1']\ndependencies { api \"g:guava:${v.guava}\" }"},
        "33.1",
    ),
    ({"build.gradle.kts": 'val v = "33.1"\ndependencies { api("g:guava:$v") }'}, "33.1"),
    (
        {
            "build.gradle.kts": 'val v: String by project\ndependencies { api("g:guava:$v") }',
            "gradle.properties": "v=33.1",
        },
        "33.1",
    ),
    (
        {
            "build.gradle.kts": "dependencies { api(libs.google.guava) }",
            "gradle/libs.versions.toml": CATALOG,
        },
        "33.1.0-jre",
    ),
    (
        {
            "build.gradle.kts": "dependencies { api(libs.okio) }",
            "gradle/libs.versions.toml": CATALOG,
        },
        None,
    ),
    (
        {
            "build.gradle.kts": "dependencies { api(libs.guava) }",
            "gradle/libs.versions.toml": "libraries = 1",
        },
        None,
    ),
]


@pytest.mark.parametrize(("files", "expected"), JAVA_BUILDS)
def test_resolve_debts_reads_java_level_of_own_module(files, expected):
    assert resolve_condition(files, "java").actual == expected


@pytest.mark.parametrize(("files", "expected"), MIN_SDK_BUILDS)
def test_resolve_debts_reads_min_sdk(files, expected):
    assert resolve_condition(files, "minSdk").actual == expected


@pytest.mark.parametrize(("files", "expected"), GUAVA_BUILDS)
def test_resolve_debts_reads_declared_library(files, expected):
    assert resolve_condition(files, "guava").actual == expected


def test_resolve_debts_reads_library_in_catalog_bundle():
    files = {
        "build.gradle": "dependencies { api libs.bundles.io }",
        "gradle/libs.versions.toml": CATALOG,
    }
    assert resolve_condition(files, "gson").actual == "2.11"


@pytest.mark.parametrize(
    ("subject", "coordinates", "expected"),
    [
        (
            "junit",
            ["org.junit.jupiter:junit-jupiter:5.9", "org.junit.platform:junit-platform-suite:1.9"],
            "5.9",
        ),
        ("junit", ["org.junit.jupiter:junit-jupiter:5.9", "junit:junit:4.12"], "4.12"),
        ("spring", ["org.springframework.boot:spring-boot:3.1"], None),
        ("spring", ["org.springframework:spring-web:6.1"], "6.1"),
        ("spring-boot", ["org.springframework.boot:spring-boot-starter-web:3.1"], "3.1"),
        ("kafka", ["com.acme:kafka-testkit:9.0"], None),
        ("kafka", ["org.apache.kafka:kafka_2.13:3.7"], "3.7"),
        ("a:util", ["a:util:1.0", "b:util:2.0"], "1.0"),
        ("util", ["a:util:1.0", "b:util:2.0"], None),
    ],
)
def test_resolve_debts_selects_library_by_name(subject, coordinates, expected):
    files = {"pom.xml": build_pom(build_dependencies(*coordinates))}
    assert resolve_condition(files, subject).actual == expected


@pytest.mark.parametrize(
    ("actual", "operator", "required", "expected"),
    [
        ("4.10", ">=", "4.9", "met"),
        ("33.0.0-android", ">=", "33.0", "met"),
        ("5.3.0.RELEASE", ">=", "5.3", "met"),
        ("2.0-rc1", ">=", "2.0", "unmet"),
        ("2.0-M3", ">=", "2.0-M2", "met"),
        ("33.0-jre", ">", "33.0", "unmet"),
        ("33.0.1", ">", "33.0", "met"),
    ],
)
def test_resolve_debts_uses_maven_ordering(actual, operator, required, expected):
    files = {"pom.xml": build_pom(build_dependencies(f"g:guava:{actual}"))}
    assert resolve_condition(files, "guava", required, operator).status == expected


def test_resolve_debts_returns_status_for_randomly_corrupted_builds():
    rng = random.Random(1)
    builds = [files for files, _ in (*JAVA_BUILDS, *MIN_SDK_BUILDS, *GUAVA_BUILDS)]
    statuses = set()
    for _ in range(1500):
        files = dict(rng.choice(builds))
        path = rng.choice(list(files))
        start = rng.randrange(len(files[path]) + 1)
        insertion = rng.choice(["", "{", "}", '"', "${a}", "[", "(", "\n", "-", "..", "\u0663"])
        files[path] = files[path][:start] + insertion + files[path][start + rng.randrange(4) :]
        statuses.add(resolve_condition(files, rng.choice(["java", "minSdk", "guava"]), "20").status)
    assert statuses == {"met", "unmet", "unknown"}
