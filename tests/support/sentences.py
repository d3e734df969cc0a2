"""Natural sentences that no word list was made from. Model-written and model-labelled."""

SENTENCES = {
    "en": [
        "forgot my umbrella again and of course it started pouring",
        "does anyone know a decent plumber around here?",
        "we stayed up way too late watching old cartoons",
        "my neighbour's dog has learned how to open the gate",
        "three exams next week and I haven't opened a book",
        "thanks for all the birthday wishes, you lot are the best",
    ],
    "es": [
        "se me olvidó el paraguas otra vez y claro, empezó a llover",
        "¿alguien conoce un buen fontanero por aquí?",
        "anoche nos quedamos hasta las tantas viendo dibujos",
        "holaaa a todoos, ya estoy en casaa",
    ],
    "pt": [
        "esqueci o guarda-chuva de novo e claro que começou a chover",
        "alguém conhece um bom encanador aqui perto?",
        "tenho três provas semana que vem e não abri o livro",
    ],
    "de": [
        "schon wieder den Schirm vergessen, und natürlich schüttet es",
        "ich weiß, die Straße ist zu groß",
    ],
    "fr": ["j'ai encore oublié mon parapluie et bien sûr il pleut", "quelqu'un connaît un bon plombier ?"],
    "id": [
        "lupa bawa payung lagi, eh malah hujan deras",
        "ada yang tau tukang ledeng bagus di sekitar sini?",
    ],
    "tl": ["nakalimutan ko na naman yung payong ko, umulan pa talaga"],
    "tr": ["şemsiyeyi yine unuttum, tabii ki yağmur başladı"],
    "pl": ["znowu zapomniałem parasola i oczywiście zaczęło padać"],
    "cy": ["dw i wedi anghofio fy ymbarél eto ac mae hi'n bwrw glaw", "oes rhywun yn gwybod ble mae'r siop?"],
    "eu": ["berriro ahaztu dut aterkia eta euria ari du"],
    "sw": ["nimesahau mwavuli wangu tena na mvua imeanza kunyesha"],
    "ru": ["опять забыл зонт, и конечно начался дождь"],
    "uk": ["знову забув парасольку, і звісно почався дощ"],
    "ar": ["نسيت المظلة مرة ثانية وطبعا بدأ المطر"],
    "fa": ["باز هم چترم را جا گذاشتم و باران شروع شد"],
    "hi": ["मैं फिर से छाता भूल गया और बारिश शुरू हो गई", "yaar aaj bahut thak gaya hoon, kal baat karte hain"],
    "ne": ["मैले फेरि छाता बिर्सें र पानी पर्न थाल्यो"],
    "mr": ["मी पुन्हा छत्री विसरलो आणि पाऊस सुरू झाला आहे"],
    "ja": ["また傘を忘れたら、やっぱり雨が降ってきた"],
    "zh": ["我又忘了带伞，结果就下雨了", "我又忘記帶傘，結果就下雨了", "這間店的牛肉麵真的太鹹了"],
    "ko": ["또 우산을 두고 왔는데 비가 오기 시작했다"],
    "th": ["ลืมร่มอีกแล้วฝนก็ตกพอดี"],
    "lo": ["ມື້ນີ້ຝົນຕົກໜັກຫຼາຍ"],
    "ka": ["ისევ ქოლგა დამრჩა და წვიმა დაიწყო"],
}

# Markup, and more of it than there are words.
MARKED_UP = {
    "bonne nuit à tous :sleeping_cat_face: :good_night_moon:": "fr",
    "see you tomorrow :ganbatte_ne: :kawaii_inu:": "en",
    "schreib mir einfach: the.friendly.team@weather-today.example.org": "de",
    "that was so good (ノಠ益ಠ)ノ": "en",
    "boa noite gente #WorkFromHome #SundayFeeling #NeverGiveUp": "pt",
    "vendiendo todo hoy $WORK $PLAY $LOVE $GOOD": "es",
    "worth a look https://fr.example.org/wiki/Société_nationale_des_chemins_de_fer_français": "en",
}
