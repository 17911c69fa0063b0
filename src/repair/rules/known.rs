//! Names that the rules know. A list is words with spaces between; a map is a list of `key=value`.

pub fn look_up(map: &'static str, key: &str) -> Option<&'static str> {
    map.split_ascii_whitespace().find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

/// Likelier to be meant than other programs, the likeliest first.
pub const COMMON_PROGRAMS: &str = "git ls cd npm node python python3 pip pip3 npx pnpm yarn bun cat grep docker cargo \
    make mkdir echo clear sudo vim code curl ssh uv pytest touch cp mv pwd find head tail less which export source \
    exit history chmod tar sed awk ps man nano go kubectl brew apt poetry rustc wget diff sort wc watch";

/// Real programs: one of these that is not found is missing, not mistyped.
pub const REAL_PROGRAMS: &str = "rg fd jq yq gh go gcc g++ clang cmake java javac mvn gradle ruby gem php perl deno \
    nvm fnm nvim vi emacs helm terraform aws az gcloud psql mysql redis-cli sqlite3 htop tree tmux zsh fish bat fzf \
    conda mamba pyenv pipx rustup ffmpeg zip unzip rsync podman dotnet swift yum dnf ping dig ip nc lsof just ng hg svn";

/// Never offered as a guess.
pub const HARMFUL_PROGRAMS: &str = "rm rmdir dd kill killall pkill shred unlink truncate halt reboot shutdown poweroff \
    init su mkfs fdisk wipefs";

/// What does the same job where a program is missing; `+` is a space, and commas part the choices.
pub const EQUIVALENTS: &str = "python=python3 python3=python py=python3 pip=pip3,python3+-m+pip pip3=pip,python3+-m+pip \
    nodejs=node docker-compose=docker+compose fd=fdfind bat=batcat vim=nvim,vi open=xdg-open cls=clear cs=cd";

/// Scripts that a project keeps so that nobody need install the program.
pub const WRAPPERS: &str = "gradle=./gradlew mvn=./mvnw";

/// Programs, and the npm packages that bring them.
pub const NODE_PROGRAMS: &str = "tsc=typescript tsx=tsx ts-node=ts-node eslint=eslint prettier=prettier jest=jest \
    vitest=vitest mocha=mocha vite=vite next=next nuxt=nuxt astro=astro webpack=webpack-cli rollup=rollup tsup=tsup \
    esbuild=esbuild nodemon=nodemon react-scripts=react-scripts rimraf=rimraf cross-env=cross-env prisma=prisma \
    concurrently=concurrently playwright=@playwright/test cypress=cypress ng=@angular/cli nest=@nestjs/cli turbo=turbo \
    biome=@biomejs/biome babel=@babel/cli vue-cli-service=@vue/cli-service husky=husky lint-staged=lint-staged";

pub const PYTHON_PROGRAMS: &str = "pytest=pytest black=black ruff=ruff mypy=mypy flake8=flake8 isort=isort tox=tox \
    pylint=pylint flask=flask uvicorn=uvicorn gunicorn=gunicorn django-admin=django jupyter=jupyter ipython=ipython \
    streamlit=streamlit pre-commit=pre-commit alembic=alembic celery=celery mkdocs=mkdocs coverage=coverage";

/// Import names whose package on PyPI is called something else.
pub const PYTHON_PACKAGES: &str = "cv2=opencv-python yaml=PyYAML PIL=Pillow sklearn=scikit-learn skimage=scikit-image \
    bs4=beautifulsoup4 dateutil=python-dateutil dotenv=python-dotenv jwt=PyJWT jose=python-jose Crypto=pycryptodome \
    Cryptodome=pycryptodomex OpenSSL=pyOpenSSL serial=pyserial usb=pyusb git=GitPython github=PyGithub attr=attrs \
    gitlab=python-gitlab docx=python-docx pptx=python-pptx fitz=PyMuPDF magic=python-magic MySQLdb=mysqlclient \
    psycopg2=psycopg2-binary mysql=mysql-connector-python bson=pymongo zmq=pyzmq wx=wxPython gi=PyGObject dns=dnspython \
    cairo=pycairo OpenGL=PyOpenGL Bio=biopython nacl=PyNaCl socks=PySocks slugify=python-slugify grpc=grpcio \
    multipart=python-multipart telegram=python-telegram-bot discord=discord.py websocket=websocket-client \
    socketio=python-socketio kafka=kafka-python ldap=python-ldap rest_framework=djangorestframework faiss=faiss-cpu \
    corsheaders=django-cors-headers environ=django-environ decouple=python-decouple pkg_resources=setuptools \
    distutils=setuptools mpl_toolkits=matplotlib pylab=matplotlib speech_recognition=SpeechRecognition umap=umap-learn \
    whisper=openai-whisper imblearn=imbalanced-learn osgeo=GDAL ruamel=ruamel.yaml win32api=pywin32 Xlib=python-xlib \
    googleapiclient=google-api-python-client google.protobuf=protobuf google.genai=google-genai paho=paho-mqtt \
    google.generativeai=google-generativeai google.auth=google-auth google.oauth2=google-auth xdist=pytest-xdist \
    pdfminer=pdfminer.six snowflake=snowflake-connector-python markdown_it=markdown-it-py argon2=argon2-cffi";

pub const PYTHON_STANDARD: &str = "abc aifc argparse array ast asynchat asyncio asyncore audioop base64 bisect bz2 \
    calendar cgi collections configparser contextlib copy crypt csv ctypes curses dataclasses datetime dbm decimal \
    difflib email ensurepip enum fcntl functools glob graphlib grp gzip hashlib heapq html http idlelib imghdr imp \
    importlib inspect io itertools json lib2to3 logging lzma math msvcrt multiprocessing operator os pathlib pickle \
    pipes platform pwd queue random re readline resource secrets shutil signal socket sqlite3 ssl statistics string \
    struct subprocess sys telnetlib tempfile termios textwrap threading time tkinter tomllib traceback turtle typing \
    unittest urllib uuid venv warnings winreg xml zipfile zlib zoneinfo \
    Tkinter ConfigParser Queue StringIO cStringIO cPickle urllib2 urlparse httplib SimpleHTTPServer BaseHTTPServer";

pub const NODE_STANDARD: &str = "assert buffer child_process cluster crypto events fs http https net os path process \
    readline stream url util worker_threads zlib";

/// Names that a project gives its own folders. Somebody owns each on the registries, too.
pub const LOCAL_NAMES: &str = "src app lib utils components common core models helpers tests test settings shared \
    services pages hooks types constants main api store features assets styles layouts views routes modules";

/// For tools that do not say what they would have taken.
pub fn subcommands(tool: &str) -> &'static str {
    match tool {
        "git" => {
            "status add commit push pull fetch checkout switch branch merge rebase log diff stash clone init show reset \
             restore remote tag revert cherry-pick blame bisect clean config describe grep mv rm reflog submodule worktree \
             stage apply am archive cherry gc fsck help notes prune repack replace replay rerere refs shortlog version lfs"
        }
        "git stash" => "pop push list apply show drop clear branch save store create",
        "git remote" => "add remove rename show prune update set-url get-url set-head set-branches rm",
        "git worktree" => "add list remove move prune lock unlock repair",
        "git submodule" => "update add init status sync foreach deinit summary",
        "git bisect" => "start good bad reset skip run log new old next terms view visualize replay help",
        "npm" | "pnpm" | "yarn" | "bun" => {
            "install add remove run update upgrade uninstall init create exec link list outdated audit publish pack \
             start test why info view config cache version login logout unlink rebuild dedupe prune restart stop star \
             stars set get fund link ls ln dlx bin node"
        }
        "pyenv" | "nodenv" | "rbenv" | "goenv" => {
            "install uninstall global local shell versions version which rehash exec init"
        }
        "react-native" => "start run-android run-ios log-android log-ios bundle init link unlink upgrade doctor info",
        "pip" => "install uninstall freeze list show download check config cache wheel hash help lock",
        "cargo" => {
            "build check test run add remove clippy fmt doc new init clean update install bench tree fetch fix publish \
             search uninstall help info rustc rustdoc"
        }
        "docker" | "podman" => {
            "ps run exec build images pull push logs compose stop start restart rm rmi inspect login logout tag volume \
             network container image system version info stats cp"
        }
        "docker compose" | "docker-compose" => "up down build logs ps exec run pull restart start stop config",
        "docker image" | "docker container" | "docker volume" | "docker network" => "ls inspect create build rm prune",
        "apt" | "apt-get" | "brew" | "dnf" => "install update upgrade search remove list show",
        "git reflog" => "show expire delete",
        "tmux" => "attach new detach ls",
        "go" => "build run test get mod fmt vet install version",
        "systemctl" => "status start restart stop enable disable reload",
        _ => "",
    }
}

/// What other tools call the same thing, as `tool:typed=meant`; `_` joins a tool to its subcommand.
pub const SYNONYMS: &str = "pip:remove=uninstall pip:rm=uninstall pip:delete=uninstall pip:add=install pip:i=install \
    pip:ls=list pip:info=show apt:uninstall=remove apt-get:uninstall=remove docker:list=ps docker:ls=ps git:rename=mv \
    git:remove=rm git:move=mv git:co=checkout git:ci=commit git:st=status git:br=branch uv:install=add \
    yarn:require=add git_remote:delete=remove git_remote:del=remove git_stash:delete=drop git_worktree:delete=remove \
    pyenv:list=versions pyenv:remove=uninstall nodenv:list=versions rbenv:list=versions goenv:list=versions";

pub const COMMON_OPTIONS: &str = "--help --version --verbose --quiet --force --all --global --save-dev --dry-run \
    --recursive --output --watch --release --upgrade --user --amend --message --oneline --graph --cached --staged \
    --stat --patch --continue --abort --rebase --set-upstream --tags --detach --name --build --color --list --rm \
    --features --workspace --requirement --editable --interactive --force-with-lease --path";

/// What is run with `python -m`.
pub const PYTHON_RUNNABLE: &str = "venv pip http.server json.tool unittest pytest pdb timeit cProfile build ensurepip";
